"""Terraform's outputs as the service is sent them: without the values of the sensitive ones."""

from collections.abc import Sequence

from varstack.cli.failures import CommandError
from varstack.model import exact_json
from varstack.model.exact_json import Document
from varstack.model.names import matches


def read_outputs(text: str, publish: Sequence[str]) -> Document:
    """From what `terraform output -json` prints. `publish` has globs of the sensitive outputs to send."""
    outputs = _document(text)
    for name, output in outputs.items():
        if not (isinstance(output, dict) and {"value", "sensitive"} <= output.keys()):
            raise _not_outputs('Each output must be an object such as {"value": 1, "sensitive": false}.')
        outputs[name] = _to_send(name, output, publish)
    return outputs


def read_planned_outputs(text: str, publish: Sequence[str]) -> Document:
    """From what `terraform show -json PLAN` prints. One that has no value is known only after the apply."""
    planned = _document(text).get("planned_values", {}).get("outputs", {})
    return {name: _to_send(name, output, publish) for name, output in planned.items()}


def _to_send(name: str, output: Document, publish: Sequence[str]) -> Document:
    if output["sensitive"] and not matches(publish, name):
        # Even its type can tell of it, by the keys of an object.
        return {"sensitive": True}
    sent: Document = {field: output[field] for field in ("value", "type", "sensitive") if field in output}
    return sent if "value" in sent else {**sent, "unknown": True}


def _document(text: str) -> Document:
    try:
        document = exact_json.read_document(text)
    except ValueError:
        raise _not_outputs("It is not valid JSON." if text.strip() else "It is empty.") from None
    if not isinstance(document, dict):
        raise _not_outputs("It is not a JSON object.")
    return document


def _not_outputs(cause: str) -> CommandError:
    return CommandError("invalid_json", "this is not what `terraform output -json` prints", cause)
