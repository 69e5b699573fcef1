import shlex
from pathlib import Path

import pytest

from varstack.cli.failures import CommandError
from varstack.cli.run.command_line import parse_command_line
from varstack.cli.run.extra_arguments import split_words
from varstack.cli.run.subcommands import Need, find_subcommand, find_terragrunt


def apart(text, **environ):
    words = shlex.split(text)
    return parse_command_line(words, find_subcommand(words), environ)


def refusal(action, *arguments, **keywords):
    with pytest.raises(CommandError) as raised:
        action(*arguments, **keywords)
    return raised.value


@pytest.mark.parametrize(
    ("text", "name", "need", "folder"),
    [
        ("terraform plan", "plan", Need.EVERY_VALUE, "."),
        ("/bin/tofu -chdir=plan import a b", "import", Need.EVERY_VALUE, "plan"),
        ("./tf apply", "apply", Need.EVERY_VALUE, "."),
        ("aws-vault exec test -- terraform destroy", "destroy", Need.EVERY_VALUE, "."),
        ("terraform state mv a b", "state mv", Need.CONSTANTS, "."),
        ("terraform output plan", "output", Need.STATE, "."),
        ("terraform workspace select test", "workspace select", Need.STATE, "."),
    ],
)
def test_the_subcommand_is_found_behind_any_program(text, name, need, folder):
    found = find_subcommand(text.split())

    assert (found.name, found.need, found.folder) == (name, need, Path(folder))


@pytest.mark.parametrize(
    "text", ["terraform", "terraform -version", "tofu plan -help", "terraform -h plan", "terraform paln test"]
)
def test_help_and_mistakes_are_left_to_terraform(text):
    assert find_subcommand(text.split()) is None


@pytest.mark.parametrize("words", [["sh", "-c", "terraform plan"], ["./deploy.sh"], ["./terraform-all.sh"]])
def test_a_script_is_refused_rather_than_run_without_values(words):
    assert refusal(find_subcommand, words).code == "not_terraform"


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("/bin/terragrunt --tf-path terraform plan", 0),
        ("aws-vault exec terraform -- terragrunt plan", 4),
        ("aws-vault exec terragrunt -- terraform plan", None),
        ("sudo -u terragrunt terraform plan", None),
        ("env ROOT=/srv/terragrunt terraform apply terragrunt", None),
    ],
)
def test_terragrunt_is_told_from_other_things_of_that_name(text, index):
    assert find_terragrunt(text.split()) == index


def test_every_spelling_of_a_variable_is_taken_off_in_order():
    line = apart("terraform plan -var a=1 --var-file x -out=p -var=b=2=3 --var c= -var-file=y --var=d=-var")

    assert [text for _, text in line.variables] == ["a=1", "x", "b=2=3", "c=", "y", "d=-var"]
    assert [kind for kind, _ in line.variables] == ["var", "var_file", "var", "var", "var_file", "var"]
    assert line.words("F") == ["terraform", "plan", "-out=p", "-var-file=F"]


@pytest.mark.parametrize(
    ("given", "operands", "run"),
    [
        ("-target a.b -lock-timeout 5s -var x=1", [], "-target a.b -lock-timeout 5s -var-file=F"),
        ("-state -var saved", ["saved"], "-state -var -var-file=F saved"),
        ("-auto-approve saved -no-color", ["saved"], "-auto-approve -var-file=F saved -no-color"),
        ("-var x=1 -- -odd", ["-odd"], "-var-file=F -- -odd"),
        ("-destroy -var x=1", [], "-destroy -var-file=F"),
        ("-destroy", [], "-destroy -var-file=F"),
        ("-- ", [], "-var-file=F --"),
    ],
)
def test_the_file_is_the_last_flag(given, operands, run):
    line = apart(f"terraform apply {given}")

    assert (line.operands, line.words("F")[2:]) == (operands, run.split())


def test_variables_in_the_environment_come_first_and_its_other_flags_stay_there():
    line = apart(
        "terraform plan -var a=3",
        TF_CLI_ARGS="-var a=2",
        TF_CLI_ARGS_plan="-var a=1 -target 'a.b[\"c d\"]'",
        TF_CLI_ARGS_apply="-var a=0",
    )

    assert [text for _, text in line.variables] == ["a=1", "a=2", "a=3"]
    assert line.settings == {"TF_CLI_ARGS": "", "TF_CLI_ARGS_plan": "-target 'a.b[\"c d\"]'"}
    assert line.words("F") == ["terraform", "plan", "-var-file=F"]


def test_a_plan_named_in_the_environment_moves_behind_the_file():
    line = apart("terraform apply", TF_CLI_ARGS_apply="-json saved")

    assert (line.settings, line.words("F")[2:]) == ({"TF_CLI_ARGS_apply": "-json"}, ["-var-file=F", "saved"])


@pytest.mark.parametrize("given", ["-var", "-out", "saved -var a=hunter2", "-new value -var=a=hunter2"])
def test_a_flag_that_could_swallow_or_beat_the_file_is_refused(given):
    failure = refusal(apart, f"terraform apply {given}")

    assert failure.code == "invalid_arguments"
    assert "hunter2" not in str(failure.problem)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" a \n\tb ", ["a", "b"]),
        (r"a\ b\tc", ["a btc"]),
        (r'"a\tb\$c\"d" ""', ['atb$c"d', ""]),
        (r"e='a\tb;'\''#c'", [r"e=a\tb;'#c"]),
    ],
)
def test_the_environment_is_split_as_terraform_splits_it(text, words):
    assert split_words(text, "TF_CLI_ARGS") == words


@pytest.mark.parametrize("text", ["a='hunter2", "a=hunter2;b", "a=(hunter2)", "hunter2\\"])
def test_an_environment_that_cannot_be_split_is_refused_unquoted(text):
    failure = refusal(split_words, text, "TF_CLI_ARGS")

    assert failure.code == "invalid_setting"
    assert "hunter2" not in str(failure.problem)
