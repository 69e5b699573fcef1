import json
import subprocess

import pytest

from tests.support.programs import require_terraform
from varstack.engine.functions.registry import FUNCTIONS


@pytest.fixture(scope="module")
def signatures(tmp_path_factory):
    environment = {"CHECKPOINT_DISABLE": "1", "HOME": str(tmp_path_factory.mktemp("home"))}
    command = [require_terraform(), "metadata", "functions", "-json"]
    listed = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    return {name.removeprefix("core::"): item for name, item in listed["function_signatures"].items()}


def test_the_functions_are_exactly_those_that_terraform_lists(signatures):
    assert sorted(FUNCTIONS) == sorted(signatures)


def test_each_function_takes_as_many_arguments_as_in_terraform(signatures):
    theirs = {
        name: (len(signature.get("parameters", ())), "variadic_parameter" in signature)
        for name, signature in signatures.items()
    }
    ours = {name: (len(each.parameters), each.variadic is not None) for name, each in FUNCTIONS.items()}
    # Terraform lists `try` with no parameter, and then refuses a call with no argument.
    assert ours == theirs | {"try": (1, True)}
