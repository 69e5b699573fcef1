"""The module in Terraform's folder may declare more than the version that varstack judges by."""

import pytest

from tests.support.modules import variable


@pytest.fixture(autouse=True)
def _uploaded(adopt):
    adopt(variable("size"), {"size": 3})


@pytest.mark.parametrize(
    "files",
    [
        {"new.tf": variable("zone", 'default = "a"')},
        {"new.tf.json": '{"variable": {"zone": {"default": "a"}}}'},
    ],
)
def test_a_run_stops_if_a_var_files_value_would_be_lost(job, stand_in, files):
    job.write({**files, "prod.tfvars": 'zone = "b"'})
    words = (stand_in, "plan", "-var-file=prod.tfvars")

    assert job(*words).failed("module_differs").out == ""
    assert "zone" in job(*words, options=("-e", "prod", "-m", "app", "--local")).ok().json["tfvars"]


def test_a_new_variable_that_no_argument_sets_brings_a_warning(job, stand_in):
    job.write({"new.tf": variable("zone", 'default = "a"')})

    assert "warning: the module here declares zone, but app 1.0.0" in job(stand_in, "plan").ok().err


def test_a_declaration_in_a_comment_is_no_difference(job, stand_in):
    job.write({"old.tf": f"/*\n{variable('zone')}*/\n", "prod.tfvars": 'zone = "b"'})

    assert "module_differs" not in job(stand_in, "plan", "-var-file=prod.tfvars").ok().err
