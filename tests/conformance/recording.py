"""Asking Terraform what it does with a case.

`python -m tests.conformance.recording FILE.toml...` rewrites the answers beside those files.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from tests.conformance.casebook import CODES, OPENTOFU_CASES, answers_path, read_cases, read_exactly
from tests.support.programs import require, require_terraform

_WITH_AUTHORS_MESSAGE = {"validation_failed", "check_failed", "precondition_failed"}
# How Terraform's text begins where it leaves the author's message out.
_NO_MESSAGE = ("The error message included", "This check failed, but", "Failed to evaluate condition")
_CALL = re.compile(r'^module "|"module":', re.MULTILINE)
_PROBE = "value_of_"
_ENCODER = msgspec.json.Encoder(
    enc_hook=lambda exact: exact.number, decimal_format="number", order="deterministic"
)


def program_for(path):
    return require("tofu") if path.resolve().parent == OPENTOFU_CASES else require_terraform()


def ask(case, terraform):
    """Whether the plan succeeds, its diagnostics, and if it does the final values and the outputs."""
    diagnostics, plan = _plan(case, case.files, terraform)
    noted = [note(each) for each in diagnostics]
    if any(each["severity"] == "error" and "code" not in each for each in noted):
        # Terraform also calls a value missing if it could not read it. That need not be repeated.
        noted = [each for each in noted if each.get("code") != "missing_required"]
    answer = {"valid": plan is not None, "diagnostics": sorted(noted, key=lambda each: sorted(each.items()))}
    if plan is not None:
        answer["outputs"] = _known_outputs(plan)
        answer["values"] = _final_values(
            case, plan["configuration"]["root_module"].get("variables", {}), terraform
        )
        if unknown := plan.get("output_changes", {}).keys() - answer["outputs"].keys():
            answer["unknown"] = sorted(unknown)
    return answer


def note(diagnostic):
    summary = diagnostic["summary"]
    noted = {
        "severity": diagnostic["severity"],
        "summary": "Cycle" if summary.startswith("Cycle:") else summary,
    }
    if summary in CODES:
        noted["code"] = CODES[summary]
    if noted.get("code") in _WITH_AUTHORS_MESSAGE and not diagnostic["detail"].startswith(_NO_MESSAGE):
        noted["message"] = diagnostic["detail"].partition("\n\nThis was checked by")[0].strip()
    return noted


def _plan(case, files, terraform):
    with tempfile.TemporaryDirectory() as home:
        folder, saved = Path(home, "module"), Path(home, "plan")
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        env = {"PATH": os.environ["PATH"], "HOME": home, "CHECKPOINT_DISABLE": "1", **case.env}
        where = {"cwd": folder, "env": env, "capture_output": True, "timeout": 120}
        flags = [f"-{flag.replace('_', '-')}={text}" for arg in case.args for flag, text in arg.items()]
        has_calls = any(_CALL.search(text) for text in files.values())
        init = [terraform, "init", "-json", "-input=false", *flags]
        planned = subprocess.run(init, **where) if has_calls else None
        if planned is None or planned.returncode == 0:
            plan = [terraform, "plan", "-json", "-input=false", f"-out={saved}", *flags]
            planned = subprocess.run(plan, **where)
        events = [json.loads(line) for line in planned.stdout.splitlines() if line.startswith(b"{")]
        diagnostics = [event["diagnostic"] for event in events if "diagnostic" in event]
        # The exit status won't do: it is 0 when a tfvars file is refused.
        if any(each["severity"] == "error" for each in diagnostics):
            return diagnostics, None
        shown = subprocess.run([terraform, "show", "-json", saved], check=True, **where)
        return diagnostics, read_exactly(shown.stdout)


def _known_outputs(plan):
    changes = plan.get("output_changes", {})
    return {
        name: change.get("after") for name, change in changes.items() if _is_known(change["after_unknown"])
    }


def _is_known(unknown):
    if isinstance(unknown, bool):
        return not unknown
    return all(map(_is_known, unknown.values() if isinstance(unknown, dict) else unknown))


def _final_values(case, names, terraform):
    """A plan lists variables before conversion, so read each through an output. None may be ephemeral."""
    if not names:
        return {}
    outputs = {_PROBE + name: {"sensitive": True, "value": f"${{jsonencode(var.{name})}}"} for name in names}
    files = {
        path: text if case.is_input(path) else re.sub(r'(ephemeral"? *[=:] *)true', r"\1false", text)
        for path, text in case.files.items()
    }
    _, plan = _plan(case, files | {"probe.tf.json": json.dumps({"output": outputs})}, terraform)
    known = _known_outputs(plan)
    return {name: read_exactly(known[_PROBE + name]) for name in names}


def record(path, terraform):
    cases = read_cases(path)
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda case: ask(case, terraform), cases)
    rows = [
        b"%s: %s" % (_encode(case.name), _encode(answer)) for case, answer in zip(cases, answers, strict=True)
    ]
    answers_path(path).write_bytes(b"{\n%s\n}\n" % b",\n".join(rows))


def _encode(data):
    return msgspec.json.format(_ENCODER.encode(data), indent=0)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        record(Path(argument), program_for(Path(argument)))
