import json

import pytest

from tests.support.modules import APP
from varstack.cli.documents import Number
from varstack.cli.run.masking import mask_values

MASK = "::add-mask::"


def masks(text):
    return {line.removeprefix(MASK) for line in text.splitlines() if line.startswith(MASK)}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"users": [{"pin": 4711, "rate": Number("0.125"), "on": True, "no": None}]}, {"4711", "0.125"}),
        (["true", "False", "null", "", "1", "[{}]", "100% sure", "!@#$"], {"100%25 sure", "!@#$"}),
        ("first line\r\n\n  second line\rthird", {"first line", "second line", "third"}),
        (json.dumps({"key": "one-a\ntwo-b"}, indent=2), {'"key": "one-a\\ntwo-b"', "one-a", "two-b"}),
    ],
)
def test_each_telling_line_of_each_leaf_is_masked(capsys, monkeypatch, value, expected):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")

    mask_values([value])

    assert sorted(capsys.readouterr().err.splitlines()) == sorted(MASK + line for line in expected)


def test_on_github_alone_every_kind_of_secret_is_masked(adopt, api, job, stand_in):
    adopt(APP, {"password": "stored-secret", "tags": {"team": "public"}})
    api.patch_set("prod/main", {"region": {"value": "flagged-secret", "sensitive": True}}).ok()
    sent = {"TF_VAR_session": "ephemeral-secret", "TF_VAR_password": "losing-secret"}

    assert masks(job(stand_in, "plan", GITHUB_ACTIONS="true", **sent).ok().err) == {
        "stored-secret",
        "flagged-secret",
        *sent.values(),
    }
    assert "secret" not in job(stand_in, "plan", **sent).ok().err


def test_an_error_is_annotated_at_its_file_in_the_repository(adopt, job, stand_in):
    adopt(APP, {"region": "eu"})
    job.write({"root/terraform.tfvars": '\nsize = "many"'})

    ran = job(stand_in, "-chdir=root", "plan", GITHUB_ACTIONS="true", TF_VAR_session="s")

    assert "::error title=varstack%3A type_mismatch,file=root/terraform.tfvars,line=2," in ran.err
