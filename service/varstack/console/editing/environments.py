"""An environment's settings as fields, and fields as the body of a PATCH."""

from typing import Any

from varstack.console.editing.revisions import Fields
from varstack.console.formatting import local_time
from varstack.console.forms import ON, Form, lines, whole_number, words
from varstack.engine.codes import POLICY_CODES
from varstack.model.names import LATEST
from varstack.operations.views.environments import EnvironmentView

_TEXTS = (
    "description",
    "inherits",
    "heirs",
    "require_explicit",
    "workspace",
    "supplied",
    "record_inputs",
    "expires_at",
    "advisory",
)
# Only an admin's form has these.
_REVIEW = ("approvals", "exempt")


def fields_of(environment: EnvironmentView | None) -> Fields:
    if environment is None:
        return dict.fromkeys((*_TEXTS, *_REVIEW), "")
    return {
        "description": environment.description,
        "inherits": " ".join(environment.inherits),
        "heirs": " ".join(environment.heirs),
        "require_explicit": " ".join(environment.policy.require_explicit),
        "workspace": environment.workspace or "",
        "supplied": " ".join(
            f"{module}={glob}" for module, globs in environment.supplied.items() for glob in globs
        ),
        "record_inputs": " ".join(environment.record_inputs),
        "expires_at": local_time(environment.expires_at),
        "advisory": ON * environment.advisory,
        "approvals": str(environment.review.approvals) if environment.review else "",
        "exempt": "\n".join(environment.review.exempt) if environment.review else "",
        **{f"error:{code}": ON for code in environment.policy.errors},
        **{f"uses:{module}": version for module, version in environment.uses.items()},
    }


def typed_fields(form: Form) -> Fields:
    """A module's checkbox and its version make one field, which is empty if it isn't used."""
    return {
        **{name: form[name] for name in _TEXTS},
        "expires_at": local_time(form["expires_at"]) or form["expires_at"],
        **{name: form[name] for name in _REVIEW if name in form.fields},
        **{f"error:{code}": form[f"error:{code}"] for code in POLICY_CODES},
        **{
            f"uses:{module}": (form[f"pin:{module}"].strip() or LATEST) if form[f"uses:{module}"] else ""
            for module in form.keys_of("pin")
        },
    }


def patch_of(changed: Fields, stored: Fields) -> dict[str, Any]:
    """Only the settings that the `changed` fields are part of. `stored` are the fields as they are now."""
    form, fields = Form(changed), Form({name: text for name, text in {**stored, **changed}.items() if text})
    supplied: dict[str, list[str] | None] = dict.fromkeys(_supplied(stored["supplied"]))
    whole = {
        "description": fields["description"],
        "inherits": words(fields["inherits"]),
        "heirs": words(fields["heirs"]),
        "record_inputs": words(fields["record_inputs"]),
        "workspace": fields["workspace"].strip() or None,
        "supplied": supplied | _supplied(fields["supplied"]),
        "expires_at": fields["expires_at"].strip() or None,
        "advisory": bool(fields["advisory"]),
    }
    review = {"approvals": whole_number(fields["approvals"]), "exempt": lines(fields["exempt"])}
    policy = {"require_explicit": words(fields["require_explicit"])} if "require_explicit" in changed else {}
    return {
        **{name: value for name, value in whole.items() if name in changed},
        **({"review": review if fields["approvals"] else None} if changed.keys() & _REVIEW else {}),
        "uses": {module: form[f"uses:{module}"] or None for module in form.keys_of("uses")},
        "policy": policy | ({"errors": fields.keys_of("error")} if form.keys_of("error") else {}),
    }


def _supplied(text: str) -> dict[str, list[str]]:
    """A word with no module is for all."""
    by_module: dict[str, list[str]] = {}
    for word in words(text):
        module, _, glob = word.rpartition("=")
        by_module.setdefault(module or "*", []).append(glob)
    return by_module
