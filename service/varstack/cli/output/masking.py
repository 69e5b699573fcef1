"""Hiding secrets in the log of a GitHub Actions job, without blanking what every log is full of."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from varstack.cli.api_types import Report, VariableReport
from varstack.cli.output import github
from varstack.model import exact_json

SHORTEST_MASK = 4
_COMMON_WORDS = ("true", "false", "null")


def is_secret(variable: VariableReport) -> bool:
    return bool(variable["sensitive"] or variable["ephemeral"])


def mask_report(report: Report) -> None:
    """Mask each secret that the report reveals, overridden ones too, since the job still holds those that it
    sent.
    """
    secrets = filter(is_secret, report["variables"].values())
    mask_values(held.get("value") for variable in secrets for held in (variable, *variable["overridden"]))


def mask_values(values: Iterable[Any]) -> None:
    """Mask these values a line at a time. Given a longer text, the runner would mask even a lone `{`."""
    if not github.on_github():
        return
    lines = (line.strip() for value in values for leaf in _leaves(value) for line in leaf.splitlines())
    for line in dict.fromkeys(filter(_is_telling, lines)):
        github.mask(line)


def _leaves(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part
        elif part is not None and not isinstance(part, bool):
            yield str(part)
            # A module may print one field of a secret that is JSON, such as a service account's key.
            if isinstance(part, str) and part.lstrip().startswith(("{", "[")):
                with suppress(ValueError):
                    pending.append(exact_json.read_document(part))


def _is_telling(line: str) -> bool:
    core = line.strip("{}[], \t")
    return len(line) >= SHORTEST_MASK and core != "" and core.lower() not in _COMMON_WORDS
