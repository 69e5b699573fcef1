from dataclasses import replace

import pytest

from tests.conformance.casebook import (
    CODES,
    OPENTOFU_CASES,
    OWN_CASES,
    SHARED_FILES,
    read_answers,
    read_cases,
    read_exactly,
)
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import EphemeralMode, Inputs, Options, Stored, Var, VarFile
from varstack.engine.resolution.resolver import resolve
from varstack.engine.values.json import encode_json

OPTIONS = Options(EphemeralMode.INCLUDE, preview=True, may_reveal=True)
CASES = [
    pytest.param(case, path, id=f"{origin}/{path.stem}/{case.name}")
    for origin, paths in {
        "own": sorted(OWN_CASES.glob("*.toml")),
        "shared": SHARED_FILES,
        "opentofu": sorted(OPENTOFU_CASES.glob("*.toml")),
    }.items()
    for path in paths
    for case in read_cases(path)
]


def run(case, dialect=Dialect.TERRAFORM):
    """The diagnostics, and the resolution unless the module is refused."""
    bundle = {path: text.encode() for path, text in case.files.items() if not case.is_input(path)}
    files = {path: text for path, text in case.files.items() if case.is_input(path)}
    args = tuple(Var(arg["var"]) if "var" in arg else VarFile(arg["var_file"]) for arg in case.args)
    try:
        module = load_module(bundle, DEFAULT_LIMITS, dialect=dialect)
    except DiagnosticError as error:
        return error.diagnostics, None
    options = replace(OPTIONS, workspace=case.env.get("TF_WORKSPACE", "default"))
    resolution = resolve(module, Stored(), Inputs(case.env, files, args), options)
    return resolution.diagnostics, resolution


def plain(values):
    return {name: read_exactly(encode_json(value)) for name, value in values.items() if value.is_wholly_known}


@pytest.mark.parametrize(("case", "path"), CASES)
def test_the_engine_gives_terraforms_answer(case, path):
    answer = read_answers(path)[case.name]
    diagnostics, resolution = run(
        case, Dialect.OPENTOFU if path.parent == OPENTOFU_CASES else Dialect.TERRAFORM
    )

    assert any(each.is_error for each in diagnostics) != answer["valid"], diagnostics
    wanted = [each for each in answer["diagnostics"] if "code" in each]
    for want in wanted:
        alike = [
            each for each in diagnostics if (each.code, each.severity) == (want["code"], want["severity"])
        ]
        assert any(want.get("message", "") in each.full_detail for each in alike), (want, diagnostics)
    # Terraform stops at the first stage that fails, so a refusal may hold more errors than its own.
    watched = set(CODES.values()) if answer["valid"] else {"unknown_function"}
    assert {each.code for each in diagnostics} & watched <= {want["code"] for want in wanted}, diagnostics
    if answer["valid"]:
        assert plain({name: each.value for name, each in resolution.variables.items()}) == answer["values"]
        known = plain(resolution.outputs)
        assert {name: known.get(name, "unknown") for name in answer["outputs"]} == answer["outputs"]
        assert known.keys().isdisjoint(answer.get("unknown", []))
