"""Rewording the service's messages for the console, where they name an API's field or a command."""

import re

from varstack.engine.codes import DiagnosticCode

# What the forms call a field, where that isn't its name.
_LABELS = {
    "inherits": "Inherits from",
    "heirs": "Open to",
    "supplied": "Given by the pipeline",
    "uses": "Modules that it uses",
    "require_explicit": "Must be set",
    "expires_at": "Ends",
    "secret_ref": "Secret ref",
    "since": "From",
    "until": "Before",
    "side": "Environments",
    "url": "URL",
    "client_id": "Client id",
    "client_secret": "Client secret",
    "ca_cert": "CA certificates",
    "lifetime_seconds": "Lifetime",
    "jwks": "Keys",
    "grants": "Grant",
    "rules": "Rule",
}
_UNSHOWN = ("variables", "policy", "review")
_FIELD = re.compile(r"""\b[Tt]he (?:field|parameter|path's) "([^"]+)\"""")
_PHRASES = {
    "This token may not": "You may not",
    "this token's grants": "your grants",
    " (`varstack set --as hcl`)": "",
    "Give one of value, hcl, raw, secret_ref or copy_of.": "Type one.",
    "store a secret_ref": "store a secret ref",
    "the environment's uses": "the modules in the environment's settings",
    "List its modules in uses": "Tick its modules in its settings",
    "their inherits": "what they inherit",
    "change of inherits": "change of parents",
    "the parent's heirs match": "the parent is open to",
    "expires_at of": "The end of",
    "an expires_at": "an end",
    "expires_at is": "Its end is",
    "anyway, force it": "anyway, tick the box below",
    '"client_id" and "client_secret"': "A client id and a client secret",
    '"client_id"': "a client id",
    'a "url"': "a URL",
    "copy_of: ": "",
    "uses.": "",
}
_PHRASE = re.compile("|".join(map(re.escape, _PHRASES)).replace(r"uses\.", r"^uses\."))
_OURS = (
    DiagnosticCode.INVALID_REQUEST,
    DiagnosticCode.INVALID_ENTRY,
    DiagnosticCode.EPHEMERAL_NOT_STORABLE,
    DiagnosticCode.PIN_REQUIRED,
    DiagnosticCode.CHECK_INCOMPLETE,
    DiagnosticCode.STAYS_STRING,
)


def own_words(message: str) -> str:
    named = _FIELD.sub(lambda match: _label(match[1]), message)
    return _PHRASE.sub(lambda match: _PHRASES[match[0]], named)


def is_ours(code: str) -> bool:
    """Whether varstack wrote the diagnostic. Others may quote a module's message, which must stay."""
    return code in _OURS


def _label(path: str) -> str:
    """`grants[1].role` is the role of Grant 2."""
    steps = [step for step in path.split(".") if step not in _UNSHOWN] or [path]
    is_entry = path.startswith("variables.")
    labels = []
    for place, step in enumerate(steps):
        name, _, index = step.rstrip("]").partition("[")
        label = name if is_entry and not place else _LABELS.get(name, name if place else name.capitalize())
        numbered = name in ("grants", "rules")
        labels.append(
            f"{label}{' ' if numbered else ', word '}{int(index) + 1}"
            if index.isdecimal() and len(index) < 9
            else label
        )
    return f"“{', '.join(labels)}”"
