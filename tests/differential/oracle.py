"""Terraform's answers to cases, many to a process."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from tests.differential.cases import ACCEPTED, DECLARATION_LINES, REFUSED, Kind, Outcome, probe
from tests.differential.printout import one_line, squeezed
from tests.differential.vocabulary import bundle

# The console takes a variable without a value as unknown.
_PRELUDE = """
variable "unknown" {}
variable "ephemeral" {
  default   = true
  ephemeral = true
}
"""
_CONSOLE_LINE_BYTES = 60_000
_ENTRY = re.compile(r'^(?:  "case_\d+" = |    case_\d+: )', re.MULTILINE)
CRASHED = Outcome("crashed on")


class Oracle:
    def __init__(self, terraform):
        self._terraform = terraform

    def outcomes(self, cases):
        expressions = [case for case in cases if case.kind is Kind.EXPRESSION]
        variables = [case for case in cases if case.kind is not Kind.EXPRESSION]
        with tempfile.TemporaryDirectory() as folder:
            found = self._of_variables(Path(folder), variables)
            found |= self._of_expressions(Path(folder), expressions)
        return [found[case] for case in cases]

    def _of_expressions(self, folder, cases):
        _write(folder, {**bundle(), "main.tf": _PRELUDE.encode(), "terraform.tfvars": b""})
        verdicts = self._ask(folder, [f"can({case})" for case in cases])
        accepted = [case for case, can in zip(cases, verdicts, strict=True) if can not in ("false", None)]
        found = {case: REFUSED if can else CRASHED for case, can in zip(cases, verdicts, strict=True)}
        return found | dict(zip(accepted, self._observe(folder, accepted), strict=True))

    def _of_variables(self, folder, cases):
        """A plan stops at the first stage that fails, so it is run until it has nothing to refuse."""
        accepted = list(cases)
        while accepted and (refused := self._refusals(folder, accepted)):
            accepted = [case for number, case in enumerate(accepted) if number not in refused]
        outcomes = self._observe(folder, [f"var.v{number}" for number in range(len(accepted))])
        return dict.fromkeys(cases, REFUSED) | dict(zip(accepted, outcomes, strict=True))

    def _refusals(self, folder, cases):
        declarations = "".join(case.declaration(f"v{number}") for number, case in enumerate(cases))
        assignments = "".join(case.assignment(f"v{number}") for number, case in enumerate(cases))
        _write(folder, {"main.tf": declarations.encode(), "terraform.tfvars": assignments.encode()})
        result = self._run(folder, "plan", "-json", "-input=false")
        if result.returncode == 0:
            return set()
        if refused := _blamed(result.stdout):
            return refused
        # A crash names no place.
        if len(cases) == 1:
            return {0}
        half = len(cases) // 2
        return self._refusals(folder, cases[:half]) or {
            half + n for n in self._refusals(folder, cases[half:])
        }

    def _observe(self, folder, expressions):
        values = self._ask(folder, [probe(expression) for expression in expressions])
        types = self._ask(folder, expressions, "type")
        return [
            Outcome(ACCEPTED, one_line(value), squeezed(type_)) if value and type_ else CRASHED
            for value, type_ in zip(values, types, strict=True)
        ]

    def _ask(self, folder, expressions, function=""):
        """What the console prints for each expression; None for one that fails even when it is alone."""
        if not expressions:
            return []
        entries = ", ".join(f"case_{number:06} = {text}" for number, text in enumerate(expressions))
        line = f"{function}({{ {entries} }})\n".encode()
        if len(line) < _CONSOLE_LINE_BYTES:
            result = self._run(folder, "console", "-plan", line=line)
            if result.returncode == 0:
                body = result.stdout.decode().rstrip().rpartition("\n")[0]
                return [entry.removesuffix("\n") for entry in _ENTRY.split(body)[1:]]
        if len(expressions) == 1:
            return [None]
        half = len(expressions) // 2
        return self._ask(folder, expressions[:half], function) + self._ask(
            folder, expressions[half:], function
        )

    def _run(self, folder, *arguments, line=b""):
        environment = {"CHECKPOINT_DISABLE": "1", "HOME": str(folder)}
        command = [self._terraform, *arguments]
        return subprocess.run(
            command, cwd=folder, env=environment, input=line, capture_output=True, timeout=300
        )


def _write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _blamed(log):
    """The numbers of the variables on whose lines a plan's log has an error."""
    lines_of_a_case = {"main.tf": DECLARATION_LINES, "terraform.tfvars": 1}
    events = [json.loads(line) for line in log.splitlines() if line.startswith(b"{")]
    places = [event["diagnostic"].get("range") for event in events if event["@level"] == "error"]
    return {(place["start"]["line"] - 1) // lines_of_a_case[place["filename"]] for place in places if place}
