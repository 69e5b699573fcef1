import json
import sys

import pytest

from tests.support.modules import APP, variable
from tests.support.programs import require_terraform
from tests.support.running import WITHOUT_MEMFD, assignments

SESSION = {"TF_VAR_session": "hunter2"}
SOURCES = ("default", "env", "auto", "stored", "setting", "file", "var", "enforced")


def given_by(source):
    """Each source sets its own variable and those of all that beat it."""
    return dict.fromkeys(SOURCES[SOURCES.index(source) :], source)


def evaluated(ran):
    """What `console` printed for a call of jsonencode."""
    return json.loads(json.loads(ran.ok().out))


def test_terraform_gets_each_value_by_varstacks_precedence(adopt, job, engine):
    module = "".join(variable(name, 'default = "default"') for name in SOURCES)
    adopt(module, given_by("stored"), given_by("enforced"))
    job.write(
        {
            "root/main.tf": module,
            "root/a.auto.tfvars.json": json.dumps(given_by("auto")),
            "one/x.tfvars.json": json.dumps(given_by("setting")),
            "root/two/x.tfvars.json": json.dumps(given_by("file")),
        }
    )
    arguments = ("-var-file", "two/x.tfvars.json", "--var", "var=var", "-var=enforced=var")

    ran = job(
        *(engine, "-chdir=root", "console", *arguments),
        stdin=f"jsonencode([{', '.join(f'var.{name}' for name in SOURCES)}])",
        TF_CLI_ARGS="-var-file '../one/x.tfvars.json'",
        **{f"TF_VAR_{name}": text for name, text in given_by("env").items()},
    )

    assert evaluated(ran) == list(SOURCES)
    assert "(overridden_by_enforced)" in ran.err


@pytest.mark.parametrize("piped", [False, True], ids=["memfd", "pipe"])
def test_odd_and_large_values_arrive_unchanged(adopt, job, engine, piped):
    odd = {"for": ['${x} %{y} $${z} "\\\n\b\u2028é😀', None, {"a b": 10**30}]}
    adopt(variable("odd") + variable("large"), {"odd": odd, "large": "x" * 300_000})
    job.varstack = WITHOUT_MEMFD if piped else job.varstack

    ran = job(engine, "console", stdin='jsonencode([var.odd, length(replace(var.large, "xxx", "x"))])')

    assert evaluated(ran) == [odd, 100_000]


def test_values_are_utf8_in_any_locale_and_a_files_name_need_not_be(adopt, job):
    adopt(variable("a") + variable("b") + variable("c"))
    name = "\udcfc.tfvars" if sys.platform == "linux" else "ü.tfvars"
    job.write({name: 'c = "ü"'})
    words = (require_terraform(), "console", "-var=b=ß", f"-var-file={name}")

    ran = job(*words, stdin="jsonencode([var.a, var.b, var.c])", TF_VAR_a="é", LC_ALL="C", PYTHONUTF8="0")

    assert evaluated(ran) == ["é", "ß", "ü"]


def test_a_test_file_may_give_the_values_that_are_missing(adopt, job, engine):
    adopt(
        variable("stored") + variable("own") + 'output "both" { value = [var.stored, var.own] }',
        {"stored": 1},
    )
    check = 'assert {\n condition = output.both == [1, 2]\n error_message = "Wrong."\n}'
    job.write({"main.tftest.hcl": f'variables {{ own = 2 }}\nrun "both" {{\n{check}\n}}\n'})

    assert "1 passed" in job(engine, "test", "-no-color").ok().out


def test_a_test_is_not_started_with_a_wrong_value(adopt, job, stand_in):
    adopt(APP)

    assert job(stand_in, "test", "-var=size=11").failed("validation_failed").out == ""


@pytest.mark.parametrize("command", ["plan", "test"])
def test_a_default_wins_over_a_null_that_terraform_reads_by_itself(adopt, job, stand_in, command):
    lacking = variable("lacking") if command == "test" else ""
    adopt(variable("size", "default = 1", "nullable = false") + lacking, {"size": None})
    job.write({"terraform.tfvars": "size = 2"})

    assert job(stand_in, command).ok().json["tfvars"] == "size = 1\n"


def test_no_value_and_no_token_is_on_the_command_line_or_added_to_the_environment(adopt, job, stand_in):
    adopt(APP, {"region": "eu"})

    given = job(stand_in, "plan", "-var", "session=hunter2", TF_CLI_ARGS="-var password=hunter3").ok().json

    assert assignments(given.pop("tfvars")) == {
        'region = "eu"',
        'session = "hunter2"',
        'password = "hunter3"',
    }
    assert "hunter" not in str(given)
    assert "VARSTACK_TOKEN" not in given["environ"]


def test_a_var_file_may_be_a_pipe_or_also_be_loaded_unasked(adopt, job, stand_in):
    adopt(APP, {"region": "eu", "size": 2})
    job.write({"terraform.tfvars": "size = 3"})

    ran = job(stand_in, "plan", "-var-file=/dev/stdin", "-var-file=./terraform.tfvars", stdin='session = "s"')

    assert assignments(ran.ok().json["tfvars"]) == {'region = "eu"', 'session = "s"', "size = 3"}


def test_an_earlier_revision_another_version_or_the_local_files_can_be_chosen(adopt, api, job, stand_in):
    adopt(variable("a"), {"a": 1, "b": 2, "c": 3})
    revision = api.head_revision()
    api.upload("app", variable("b"), "2.0.0").ok()
    api.patch_set("prod/main", {"a": {"value": 4}}).ok()
    job.write({"main.tf": variable("c")})

    def tfvars(*options):
        return job(stand_in, "plan", options=("-e", "prod", "-m", "app", *options)).ok().json["tfvars"]

    assert tfvars("--revision", str(revision)) == "a = 1\n"
    assert tfvars("--version", "1.0.0") == "a = 4\n"
    assert tfvars("--local") == "c = 3\n"


def test_all_problems_are_shown_and_terraform_is_not_started(adopt, job, stand_in):
    adopt(APP, {"region": "eu"})

    ran = job(stand_in, "plan", "-detailed-exitcode", "-var", "size=11")

    assert ran.failed("missing_required").failed("validation_failed").out == ""


def test_terraform_is_not_started_if_the_service_refuses(job, stand_in):
    assert job(stand_in, "plan").failed("environment_not_found").out == ""


def test_an_error_in_an_output_is_left_to_terraform(adopt, job, stand_in):
    adopt(variable("a") + 'output "b" { value = var.a + 1 }', {"a": "text"})

    assert job(stand_in, "plan").ok().json["tfvars"] == 'a = "text"\n'


@pytest.mark.parametrize("words", [("init", "-var", "a=1"), ("output", "-json"), ("plan", "-help")])
def test_a_command_that_takes_no_values_passes_through_without_the_service(job, stand_in, words):
    job.write({"main.tf": "# const\n" + variable("a")})

    given = job(stand_in, *words, options=(), VARSTACK_URL="").ok().json

    assert given["words"] == list(words)
    assert "VARSTACK_TOKEN" not in given["environ"]


def test_init_gets_the_constants_though_other_values_are_missing(adopt, job):
    call = 'module "child" { source = "./${var.flavour}" }\n'
    adopt(variable("flavour", "type = string", "const = true") + call + APP, {"flavour": "plain"})
    job.write({"plain/main.tf": ""})

    assert "child in plain" in job(require_terraform(), "init", "-no-color").ok().out


def test_init_is_not_started_without_a_constant(adopt, job, stand_in):
    adopt(variable("flavour", "const = true"))

    assert job(stand_in, "init").failed("missing_required").out == ""


def test_always_gives_init_every_value(adopt, job, stand_in):
    adopt(APP, {"region": "eu"})

    given = job(stand_in, "init", options=("-e", "prod", "-m", "app", "--always"), **SESSION).ok().json

    assert assignments(given["tfvars"]) == {'region = "eu"', 'session = "hunter2"'}
    assert "TF_INPUT" not in given["environ"]


@pytest.mark.parametrize("words", [(), ("--local", "--version", "1", "terraform"), ("--nope", "terraform")])
def test_a_usage_error_exits_with_1(cli, words):
    cli("run", *words).misused()


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("./nowhere", "PATH"),
        ("/", "PATH"),
        ("plan", "-- terraform plan"),
        ("TF_VAR_a=hunter2 b", "before `varstack run`"),
        ("terraform plan -var a=hunter2", "separate words"),
    ],
)
def test_a_word_that_is_no_program_gets_advice_and_no_value_is_quoted(cli, word, advice):
    said = cli("run", "--", word).failed("program_not_found").err

    assert (advice in said, "hunter2" in said) == (True, False), said


def test_a_missing_name_is_said(job, stand_in):
    job(stand_in, "plan", options=("-e", "prod")).failed("missing_module")
