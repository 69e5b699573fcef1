"""An environment's settings as fields, and fields as the body of a PUT."""

from typing import Any

from varstack.console.editing.revisions import Fields
from varstack.console.forms import ON, Form, words
from varstack.engine.codes import POLICY_CODES
from varstack.model.names import LATEST
from varstack.operations.views.environments import EnvironmentView

_TEXTS = ("description", "inherits", "heirs", "require_explicit")


def fields_of(environment: EnvironmentView | None) -> Fields:
    if environment is None:
        return dict.fromkeys(_TEXTS, "")
    return {
        "description": environment.description,
        "inherits": " ".join(environment.inherits),
        "heirs": " ".join(environment.heirs),
        "require_explicit": " ".join(environment.policy.require_explicit),
        **{f"error:{code}": ON for code in environment.policy.errors},
        **{f"uses:{module}": version for module, version in environment.uses.items()},
    }


def typed_fields(form: Form) -> Fields:
    """A module's checkbox and its version make one field, which is empty if it isn't used."""
    return {
        **{name: form[name] for name in _TEXTS},
        **{f"error:{code}": form[f"error:{code}"] for code in POLICY_CODES},
        **{
            f"uses:{module}": (form[f"pin:{module}"].strip() or LATEST) if form[f"uses:{module}"] else ""
            for module in form.keys_of("pin")
        },
    }


def body_of(fields: Fields) -> dict[str, Any]:
    filled = Form({name: text for name, text in fields.items() if text})
    return {
        "description": filled["description"],
        "inherits": words(filled["inherits"]),
        "heirs": words(filled["heirs"]),
        "uses": {module: filled[f"uses:{module}"] for module in filled.keys_of("uses")},
        "policy": {"errors": filled.keys_of("error"), "require_explicit": words(filled["require_explicit"])},
    }
