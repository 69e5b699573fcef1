"""The readers under test. Each must give a result or a DiagnosticError, whatever it is fed."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from benchmarks.fuzzing import inputs
from varstack.engine.budget import Budget
from varstack.engine.bundle.archive import read_archive
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.importing.reader import read_import
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.syntax.json_syntax import Schema, parse_json_body
from varstack.engine.syntax.parser import parse_body, parse_expression, parse_template

_SCHEMA = Schema(blocks={"b": Schema(labels=1)})


@dataclass(frozen=True)
class Target:
    make: Callable[[Random], Any]
    read: Callable[[Any], object]

    def accepts(self, given: Any) -> bool:
        """Any other exception is a finding, and carries the input in a note."""
        try:
            self.read(given)
        except DiagnosticError:
            return False
        except Exception as error:
            error.add_note(f"input: {given!r}")
            raise
        return True


def _hcl(samples: tuple[str, ...]) -> Callable[[Random], str]:
    return lambda random: inputs.mutated(random, samples, inputs.HCL_PIECES)


def _script(random: Random) -> str:
    return inputs.mutated(random, inputs.SCRIPTS, inputs.SCRIPT_PIECES)


TARGETS = {
    "body": Target(_hcl(inputs.BODIES), lambda text: parse_body(text, "f.tf", Budget())),
    "expression": Target(_hcl(inputs.EXPRESSIONS), lambda text: parse_expression(text, "f", Budget())),
    "template": Target(_hcl(inputs.EXPRESSIONS), lambda text: parse_template(text, "f", Budget())),
    "json": Target(
        lambda random: inputs.mutated(random, inputs.JSON_VALUES, inputs.JSON_PIECES),
        lambda text: parse_json_body(text, "f.tf.json", _SCHEMA, Budget()),
    ),
    "archive": Target(inputs.mutated_archive, lambda data: read_archive(data, None, DEFAULT_LIMITS)),
    "shell": Target(_script, lambda text: read_import("f.sh", text.encode(), DEFAULT_LIMITS)),
    "dotenv": Target(_script, lambda text: read_import("f.env", text.encode(), DEFAULT_LIMITS)),
}
