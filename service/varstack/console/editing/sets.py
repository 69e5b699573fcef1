"""The edits to a set, as the body of a PATCH and as the rows to show again."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from varstack.console.editing.entries import (
    BLANK,
    Syntax,
    entry_patch,
    invalid_row,
    row_edits,
    row_of,
    typed_row,
)
from varstack.console.editing.revisions import Fields, edits, fingerprint
from varstack.console.forms import ON, Form, whole_number, words
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.limits import Limits
from varstack.model.refusals import Code, RefusalError, refusal_of
from varstack.model.sets.variable_set import SetSettings
from varstack.operations.views.overview import DeclaredIn
from varstack.operations.views.sets import SetView

# No variable's name starts so, which tells a new row's key from a stored row's.
NEW = "+"
_TRAITS = ("description", "sensitive", "merge", "ends")
_SETTINGS: Mapping[str, Any] = {
    "description": str,
    "tier": str,
    "rank": whole_number,
    "modules": words,
    "inheritable": bool,
}


@dataclass(frozen=True, slots=True)
class EntryRow:
    """An entry's row in the editor.

    `fields` never has a secret that was typed. `shown` is the stored entry's fingerprint.
    """

    key: str
    fields: Fields
    stored: bool
    edited: bool
    secret: bool
    always_sensitive: bool
    shown: str
    temporary: bool = False


@dataclass(frozen=True, slots=True)
class SetEdits:
    """What was changed in the form. A row is under its stored name, or under a key that starts with `NEW`.

    `traits` has the edited rows' flags and notes, changed or not. `stored` are the rows that had an entry.
    """

    settings: Fields = field(default_factory=dict)
    rows: Mapping[str, Fields] = field(default_factory=dict, repr=False)
    traits: Mapping[str, Fields] = field(default_factory=dict)
    stored: frozenset[str] = frozenset()

    @classmethod
    def of(cls, form: Form) -> "SetEdits":
        typed = {key: typed_row(form, key) for key in form.keys_of("name")}
        rows = {
            key: changed
            for key, row in typed.items()
            if (changed := row_edits(form[f"shown:{key}"], row))
            and not (key.startswith(NEW) and row["remove"])
        }
        traits = {key: {part: typed[key][part] for part in _TRAITS} for key in rows}
        stored = frozenset(
            key for key, changed in rows.items() if "name" not in changed and typed[key]["name"]
        )
        return cls(edits(form["shown"], typed_settings(form)), rows, traits, stored)

    @property
    def names(self) -> dict[str, str]:
        """Each edited row's variable, by the row's key."""
        return {key: row.get("name", "" if key.startswith(NEW) else key) for key, row in self.rows.items()}

    def body(
        self,
        shown: Collection[str],
        present: Collection[str],
        declared: Mapping[str, DeclaredIn],
        secrets: Collection[str],
        limits: Limits,
    ) -> dict[str, Any]:
        """Refuses with the faults of all rows at once. `shown` are the names that the set had.

        An entry that is not among those `present` any more is made anew, with its row's traits.
        """
        variables: dict[str, Any] = {}
        faults: list[Diagnostic] = []
        for key, name in self.names.items():
            row, declaration = self.rows[key], declared[name].declaration if name in declared else None
            row = row if key in present or key not in self.stored else {**self.traits[key], **row}
            secret = name in secrets or bool(row.get("sensitive"))
            try:
                if key not in self.stored:
                    _check_new(name, row, taken=name in shown or name in variables)
                patch = entry_patch(name, row, declaration, secret, limits)
                if patch != {}:
                    variables[name] = patch
            except RefusalError as refusal:
                faults += refusal.diagnostics
        if faults:
            raise refusal_of(Code.INVALID_ENTRY, faults)
        return {name: _SETTINGS[name](text) for name, text in self.settings.items()} | {
            "variables": variables
        }

    def rows_over(
        self, current: SetView | None, shown: Iterable[str], secrets: Collection[str]
    ) -> list[EntryRow]:
        """The `shown` entries of the set as it is now, with these edits laid over them, then the new rows."""
        stored, names = current.variables if current else {}, self.names
        rows = []
        for key in dict.fromkeys([*shown, *self.rows]):
            name, changed = names.get(key, key), self.rows.get(key, {})
            if key not in stored and changed.get("remove"):
                continue
            unedited = row_of(key, stored[key]) if key in stored else BLANK
            # Of an entry that has gone meanwhile, all is kept but a value that was not typed here.
            traits = {} if key in stored else self.traits.get(key, {})
            fields = {**unedited, **traits, **changed, "name": name}
            secret = name in secrets or bool(fields["sensitive"])
            if secret and changed.get("text"):
                fields |= {"text": "", "retype": ON}
            always = key in stored and stored[key].sensitive
            fields |= {"sensitive": ON} if always else {}
            rows.append(
                EntryRow(
                    key,
                    fields,
                    key in stored,
                    bool(changed),
                    secret,
                    always,
                    fingerprint(unedited),
                    bool(unedited["ends"]),
                )
            )
        return rows


def blank_row(rows: Iterable[EntryRow], name: str = "", secret: bool = False) -> EntryRow:
    """One more, under a key that none of `rows` has."""
    taken = {row.key for row in rows}
    key = next(key for number in range(len(taken) + 1) if (key := f"{NEW}{number}") not in taken)
    return EntryRow(key, {**BLANK, "name": name}, False, False, secret, False, fingerprint(BLANK))


def typed_settings(form: Form) -> Fields:
    return {name: form[name] for name in _SETTINGS}


def settings_of(variable_set: SetView | None) -> Fields:
    settings = variable_set or SetSettings()
    return {
        "description": settings.description,
        "tier": settings.tier,
        "rank": str(settings.rank),
        "modules": " ".join(settings.modules),
        "inheritable": ON * settings.inheritable,
    }


def _check_new(name: str, row: Fields, taken: bool) -> None:
    if not name:
        raise invalid_row(name, "has no name", "Name its variable, or clear its fields.")
    if taken:
        raise invalid_row(name, "has a row already", "Change it there, and clear this one.")
    if not (row.get("text") or row.get("retype") or row.get("syntax") == Syntax.TEXT):
        raise invalid_row(name, "has no value", "Type one. For an empty string, choose Text.")
