"""What Terraform makes of many generated inputs, against what varstack does."""

import base64
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.fuzzing.inputs import template
from benchmarks.fuzzing.targets import TARGETS, Target
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.constants import evaluate_constant
from varstack.engine.syntax.json_syntax import parse_json
from varstack.engine.syntax.parser import parse_expression, parse_template


@dataclass(frozen=True)
class ValidationResult:
    """Whether each side accepts the text, or the string that it makes of it."""

    text: str
    terraform: bool | str
    varstack: bool | str


def compare_native(terraform: str, random: Random, count: int) -> Iterator[ValidationResult]:
    """`terraform fmt` parses each file of a folder and does nothing more with it."""
    target = TARGETS["body"]
    files = {f"f{index}.tf": target.make(random) for index in range(count)}
    output = _run(terraform, ["fmt", "-no-color", "-write=false", "-list=false"], files).stderr
    refused = set(re.findall(r"^  on (f\d+\.tf) line", output, re.MULTILINE))
    return (ValidationResult(text, name not in refused, target.accepts(text)) for name, text in files.items())


def compare_json(terraform: str, random: Random, count: int) -> Iterator[ValidationResult]:
    """Each value stands under the comment property, so that only its syntax counts."""
    target = Target(TARGETS["json"].make, lambda text: parse_json(text, "f", Budget()))
    files = {f"f{index}.tf.json": f'{{"//": [{target.make(random)}]}}' for index in range(count)}
    report = json.loads(_run(terraform, ["validate", "-json"], files).stdout)
    refused = {problem["range"]["filename"] for problem in report["diagnostics"]}
    return (ValidationResult(text, name not in refused, target.accepts(text)) for name, text in files.items())


def compare_templates(terraform: str, random: Random, count: int) -> Iterator[ValidationResult]:
    """The values of heredocs, and of templates in JSON strings, among those that varstack accepts."""
    heredocs, bare = {}, {}
    for _ in range(count // 2):
        text = template(random)
        heredoc = f"{random.choice(('<<', '<<-'))}E\n{text}\nE\n"
        with suppress(DiagnosticError):
            node = parse_expression(heredoc, "f", Budget())
            heredocs[heredoc] = evaluate_constant(node, Budget(DEFAULT_LIMITS)).text
        with suppress(DiagnosticError):
            bare[text] = evaluate_constant(parse_template(text, "f", Budget()), Budget(DEFAULT_LIMITS)).text
    files = {
        "a.tf": f"locals {{\n  heredocs = [{','.join(heredocs)}]\n}}\n",
        "b.tf.json": json.dumps({"locals": {"bare": list(bare)}}),
    }
    question = 'base64encode(join("\\u0000", concat(local.heredocs, local.bare)))'
    result = _run(terraform, ["console", "-no-color"], files, question)
    if result.returncode or result.stderr:
        return iter([ValidationResult(result.stderr, terraform=False, varstack=True)])
    theirs = base64.b64decode(result.stdout).decode().split("\0")
    ours = [*heredocs.items(), *bare.items()]
    return (ValidationResult(text, answer, value) for (text, value), answer in zip(ours, theirs, strict=True))


def _run(
    terraform: str, arguments: list[str], files: dict[str, str], given: str = ""
) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_bytes(text.encode())
        return subprocess.run(
            [terraform, *arguments],
            cwd=folder,
            input=given,
            env={"CHECKPOINT_DISABLE": "1", "HOME": folder},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
