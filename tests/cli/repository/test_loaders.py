"""In a process of its own the command forks. Beside a thread it doesn't, and must give the same."""

import json
import subprocess
import sys
import threading

import pytest

from tests.support.command_line import clean_environment, write_files

NAMES = [f"m{number}" for number in range(12)]
FORKING = """
import os, sys
from varstack.cli.main import main
os.sched_getaffinity = lambda _: range(3)
os.register_at_fork(after_in_parent=lambda: print("forked", file=sys.stderr))
main()
"""
PADDING = "".join(f'variable "v{number}" {{ default = {number} }}\n' for number in range(200))


@pytest.fixture
def many(tmp_path):
    """Each module declares a name of its own, and only the last says that `token` is a secret."""
    files = {
        f"{name}/main.tf": f"""{PADDING}
            variable "{name}" {{ type = number }}
            variable "token" {{
              type      = number
              sensitive = {json.dumps(name == NAMES[-1])}
            }}"""
        for name in NAMES
    }
    files["prod.tfvars"] = "".join(f"{name} = 1\n" for name in [*NAMES, "stray"]) + 'token = "hunter2"'
    files["varstack.toml"] = "".join(f'modules.{name}.path = "{name}"\n' for name in NAMES) + (
        f'environments.prod.uses = {json.dumps(NAMES)}\n[[values]]\npattern = "{{environment}}.tfvars"'
    )
    return write_files(tmp_path, files)


@pytest.fixture
def alike(offline, many):
    def check():
        words = ["check", "--all", str(many), "--json"]
        command = [sys.executable, "-c", FORKING, *words]
        forked = subprocess.run(command, env=clean_environment({}), capture_output=True, text=True)
        results = []
        thread = threading.Thread(target=lambda: results.append(offline(*words)))
        thread.start()
        thread.join()
        assert (forked.stderr.count("forked\n"), "Traceback" in forked.stderr) == (2, False)
        assert (forked.returncode, json.loads(forked.stdout)) == (results[0].status, results[0].json)
        return results[0]

    return check


def test_each_process_knows_what_the_other_modules_declare(alike):
    ran = alike()

    assert [item["module"] for item in ran.json["items"]] == sorted(NAMES)
    for item in ran.json["items"]:
        found = {
            (each["code"], each["variable"]) for each in item["diagnostics"] if each["severity"] != "info"
        }
        assert found == {("type_mismatch", "token"), ("never_declared", "stray")}


def test_the_problems_of_all_modules_are_told_in_order(alike, many):
    write_files(many, {f"{name}/main.tf": "variable {" for name in NAMES[::2]})

    files = [each["range"]["file"] for each in alike().json["diagnostics"]]

    assert files == [f"{name}/main.tf" for name in NAMES[::2]]


def test_a_problem_that_every_process_meets_is_told_once(alike, many):
    text = (many / "varstack.toml").read_text()
    (many / "varstack.toml").write_text(f'environments.prod.inherits = ["prod"]\n{text}')

    alike().failed("invalid_config")
