from tests.support.modules import APP

MASK = "::add-mask::"


def masks(text):
    return {line.removeprefix(MASK) for line in text.splitlines() if line.startswith(MASK)}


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


def test_no_mask_goes_where_a_step_redirects_stderr(adopt, job):
    adopt(APP, {"region": "eu", "password": "stored-secret"})
    silent = job.program("terraform", "")
    job.varstack = ["bash", "-c", '"$@" 2>&1 | tee piped.txt; "$@" &> plain.txt; true', "step", *job.varstack]

    ran = job(silent, "plan", GITHUB_ACTIONS="true", TF_VAR_session="ephemeral-secret").ok()

    assert masks(ran.err) == {"stored-secret", "ephemeral-secret"}
    for name in ("piped.txt", "plain.txt"):
        text = (job.folder / name).read_text()
        assert ("app 1.0.0 in prod" in text, "secret" in text) == (True, False)
