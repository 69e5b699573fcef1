"""Whatever stands between `run` and Terraform, Terraform gets the resolved values or fails."""

import os
from pathlib import Path

import pytest

from tests.support.modules import variable
from tests.support.programs import require_terraform
from tests.support.running import WITHOUT_MEMFD, soon

MODULE = variable("label", 'default = "default"') + 'output "label" { value = var.label }\n'
PLAN = ("plan", "-no-color")
SCRIPTS = {
    "locks": 'exec 3>tf.lock; flock 3; $TF "$@"',
    "takes every descriptor": 'for n in $(seq 3 250); do eval "exec $n>tf.lock"; done; exec $TF "$@"',
    "closes every descriptor": 'for n in $(seq 3 250); do eval "exec $n>&-"; done; exec $TF "$@"',
    "runs it twice": '$TF "$@" >/dev/null; $TF "$@"',
    "drops the arguments": '$TF "$1" -no-color',
    "empties the environment": 'env -i CHECKPOINT_DISABLE=1 $TF "$@"',
}


@pytest.fixture(params=["memfd", "pipe"])
def either_holder(request, job):
    job.varstack = WITHOUT_MEMFD if request.param == "pipe" else job.varstack


@pytest.mark.usefixtures("either_holder")
@pytest.mark.parametrize("script", SCRIPTS)
def test_a_stored_value_gets_through_a_script_that(adopt, job, script):
    adopt(MODULE, {"label": "stored"})

    ran = job(job.script("tf", SCRIPTS[script]), *PLAN, TF=require_terraform())

    assert 'label = "stored"' in ran.ok().out


@pytest.mark.usefixtures("either_holder")
@pytest.mark.parametrize("script", SCRIPTS)
def test_an_argument_gets_through_a_wrapper_that(adopt, job, tmp_path, script):
    adopt(MODULE, {"label": "stored"})
    wrapper = job.script("wrapper", f"TF=$1; shift; {SCRIPTS[script]}")

    assert 'label = "mine"' in job(wrapper, require_terraform(), *PLAN, "-var", "label=mine").ok().out
    assert soon(lambda: not any((tmp_path / "tmp").iterdir()))


@pytest.mark.parametrize("fallback", [None, {"label": "fallback"}])
def test_a_variable_that_a_wrapper_adds_counts(adopt, api, job, engine, fallback):
    adopt(MODULE.replace('default = "default"', ""))
    api.put_set("prod/weak", fallback, tier="fallback").ok()
    injector = job.script("with-secrets", '# Goes before terraform\nexport TF_VAR_label=x; exec "$@"')

    for wrapper in (("env", "TF_VAR_label=x"), (injector,), ("nice", "env", "-i", "TF_VAR_label=x")):
        assert 'label = "x"' in job(*wrapper, engine, *PLAN).ok().out


def test_a_wrapper_may_give_a_saved_plan_its_ephemeral_value(adopt, job, engine):
    adopt(MODULE + variable("session", "ephemeral = true"), {"label": "stored"})
    wrapped = ("env", "TF_VAR_session=s", engine)

    job(*wrapped, "plan", "-out=saved").ok()

    assert 'label = "stored"' in job(*wrapped, "apply", "-no-color", "saved").ok().out


def test_a_wrong_value_from_a_wrapper_stops_the_run(adopt, job, stand_in):
    adopt(variable("size", "type = number"))

    assert job("env", "TF_VAR_size=many", stand_in, "plan").failed("type_mismatch").out == ""


def test_the_callers_variables_count_where_a_wrapper_empties_the_environment(adopt, job, stand_in):
    adopt(MODULE)

    given = job("env", "-i", stand_in, "plan", TF_VAR_label="outer").ok().json

    assert given["tfvars"] == 'label = "outer"\n'
    assert not any(name.startswith(("VARSTACK_", "TF_VAR_", "TF_CLI_ARGS")) for name in given["environ"])


def test_a_wrapper_sees_no_token_and_no_value_and_may_change_the_folder(adopt, job, stand_in):
    adopt(MODULE + variable("zone"))
    job.write({"sub/terraform.tfvars": 'zone = "b"'})
    wrapper = job.script("wrapper", 'echo "$@" "token=$VARSTACK_TOKEN." >&2; cd sub; "$@"')

    ran = job(wrapper, stand_in, "plan", "-var=label=hunter2").ok()

    assert ran.json["tfvars"].split() == ["label", "=", '"hunter2"', "zone", "=", '"b"']
    assert "token=." in ran.err
    assert "hunter2" not in ran.err


def test_a_wrapper_that_goes_past_the_stand_in_fails(adopt, job, engine):
    adopt(MODULE, {"label": "stored"})

    ran = job(job.script("wrapper", 'shift; $TF "$@"'), engine, *PLAN, TF=engine)

    assert (ran.status, "went_past_varstack" in ran.err) == (1, True)


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("name", ["tf", "terraform"])
def test_a_plan_fails_where_the_file_cannot_be_read(adopt, job, engine, name, typed):
    adopt(MODULE + variable("size", "type = number", "default = 1"), {"size" if typed else "label": 2})
    as_in_a_container = ': docker run; env -u TF_CLI_ARGS_plan $TF "${@/\\/fd\\//\\/none\\/}"'

    ran = job(job.script(name, as_in_a_container), *PLAN, "-out=saved", TF=engine)

    assert (ran.status, "Failed to read variables file" in ran.err) == (1, True)
    assert job(engine, "apply", "saved").status == 1


@pytest.mark.parametrize("typed", [False, True])
def test_a_script_may_plan_and_then_apply(adopt, job, engine, typed):
    adopt(MODULE.replace('default = "default"', "type = number" * typed), {"label": 2})
    script = job.script("tf", 'shift; $TF plan -out=saved "$@"; $TF apply -no-color saved')

    ran = job(script, "apply", TF=engine).ok()

    assert ran.out.split()[-1] == "2"
    assert ("undeclared" in ran.out) != typed


def test_a_script_that_chooses_by_the_word_still_gets_it(adopt, job):
    adopt(MODULE, {"label": "stored"})
    chooser = job.script("do", 'case $1 in terraform) shift; $TF "$@";; *) exit 9;; esac')

    assert 'label = "stored"' in job(chooser, "terraform", *PLAN, TF=require_terraform()).ok().out


def test_a_script_that_may_set_variables_out_of_sight_brings_advice(adopt, api, job):
    adopt(variable("label"))
    script = job.program("tf")

    assert "put `varstack run` inside" in job(script, "plan").failed("missing_required").err
    api.put_set("prod/weak", {"label": "fallback"}, tier="fallback").ok()
    assert "(script_unseen)" in job(script, "plan").ok().err


def test_masks_reach_the_runner_and_not_a_wrappers_log(adopt, job, stand_in):
    adopt(variable("password", "sensitive = true"), {"password": "hunter2"})

    ran = job(job.script("logged", '"$@" 2>log'), stand_in, "plan", GITHUB_ACTIONS="true").ok()

    assert "::add-mask::hunter2" in ran.err.splitlines()
    assert "hunter2" not in (job.folder / "log").read_text()


@pytest.mark.usefixtures("either_holder")
def test_the_values_end_with_the_run(adopt, job, stand_in):
    adopt(MODULE, {"label": "stored"})

    given = job(stand_in, "plan").ok().json

    assert not any(name.startswith("TF_CLI_ARGS") for name in given["environ"].keys() - os.environ.keys())
    assert soon(lambda: not os.path.lexists(Path(given["words"][-1].removeprefix("-var-file="))))
