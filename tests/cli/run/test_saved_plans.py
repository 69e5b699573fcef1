import hashlib
import io
import shutil
import zipfile

import pytest

from tests.leaks.search import Search, files_in
from tests.support.modules import variable
from tests.support.programs import require, require_terraform
from tests.support.running import WITHOUT_MEMFD, assignments

# The provisioner runs at the apply, and writes down the hash of what it was given.
MODULE = """
variable "size" { type = number }
variable "token" { ephemeral = true }
variable "extra" {
  ephemeral = true
  default   = "none"
}

resource "terraform_data" "server" {
  input = var.size
  provisioner "local-exec" {
    command     = "echo $SEEN > seen"
    environment = { SEEN = md5("${var.size} ${var.token} ${var.extra}") }
  }
}
"""
TOKEN = {"TF_VAR_token": "hunter2"}
PLAN, APPLY = ("plan", "-out=saved"), ("apply", "saved")


def saw(job, text):
    return (job.folder / "seen").read_text().strip() == hashlib.md5(text.encode()).hexdigest()


@pytest.fixture
def refer(api, vault):
    api.put("/secret-stores/main", vault.store()).ok()

    def write(name, path):
        reference = {"store": "main", "path": path, "key": "token"}
        api.patch_set("prod/main", {name: {"secret_ref": reference}}).ok()

    return write


def test_an_ephemeral_value_from_vault_is_planned_applied_and_then_on_no_disk(
    adopt, job, engine, vault, refer, tmp_path
):
    secrets = {"plan": "Zq8-token-for-the-plan", "apply": "Kx3-token-for-the-apply", "kept": "Pw5-is-planned"}
    adopt(MODULE + variable("password", "sensitive = true"), {"size": 3, "password": secrets["kept"]})
    vault.put("prod/deploy", token=secrets["plan"])
    refer("token", "prod/deploy")
    job.settings |= {"HOME": str(tmp_path / "tmp")}

    runs = [job(engine, "init").ok(), job(engine, *PLAN).ok()]
    vault.put("prod/deploy", token=secrets["apply"])
    runs.append(job(engine, *APPLY).ok())

    assert saw(job, f"3 {secrets['apply']} none")
    with zipfile.ZipFile(job.folder / "saved") as plan:
        places = [(name, plan.read(name)) for name in plan.namelist()]
    places += [*files_in(tmp_path), *(("output", (ran.out + ran.err).encode()) for ran in runs)]
    assert any(place.startswith(str(tmp_path / "data")) for place, _ in places)
    # An ordinary secret is in the plan, which shows that the search can find one.
    assert Search(secrets).findings(places) == {("kept", "plain", "tfplan")}


def test_a_test_that_lacks_a_value_still_gets_those_from_vault(adopt, job, stand_in, vault, refer):
    adopt(MODULE)
    vault.put("prod/test", token="from-vault")
    refer("token", "prod/test")

    assert job(stand_in, "test").ok().json["tfvars"] == 'token = "from-vault"\n'


def test_a_plan_is_applied_elsewhere_after_its_values_broke_and_its_module_moved(adopt, api, job, engine):
    adopt(MODULE, {"size": 3})
    job(engine, *PLAN, **TOKEN).ok()
    api.upload("app", variable("size", "type = list(string)") + variable("new", "ephemeral = true"), "2").ok()
    api.patch_set("prod/main", {"size": {"value": "many"}}, force=True).ok()
    elsewhere = job.folder.with_name("elsewhere")
    elsewhere.mkdir()
    shutil.copy(job.folder / "saved", elsewhere)
    job.folder, job.varstack = elsewhere, WITHOUT_MEMFD

    job(engine, "apply", "-var", "token=hunter3", "saved").ok()

    assert saw(job, "3 hunter3 none")


def test_inputs_that_lost_at_the_plan_do_not_stop_the_apply(adopt, api, job, engine):
    odd = {"a": [0.1, 2**-30, 2**70, 10**30 + 1, -5, "1.5", "${x}", None, True, {}, []]}
    others = variable("odd") + variable("region") + variable("zone")
    adopt(MODULE + others, {"size": 3, "odd": odd, "region": "eu"}, {"zone": "a"})
    job.write({"terraform.tfvars": "size = 1\nodd = broken()", "prod.tfvars": 'zone = "b"'})
    sent = {"TF_VAR_region": "us", **TOKEN}
    job(engine, *PLAN, "-var-file=prod.tfvars", **sent).ok()
    api.put_set("prod/main", {"size": 4, "odd": 1, "region": "ap"}).ok()

    ran = job(engine, "apply", "-var-file=prod.tfvars", "saved", **sent).ok()

    assert saw(job, "3 hunter2 none")
    assert ((ran.out + ran.err).lower().count("warning"), "(plan_outdated)" in ran.err) == (1, True)


def test_an_optional_ephemeral_that_is_set_only_now_is_withheld(adopt, job, engine):
    adopt(MODULE, {"size": 3})
    job(engine, *PLAN, **TOKEN).ok()

    job(engine, *APPLY, TF_VAR_extra="late", **TOKEN).ok()

    assert saw(job, "3 hunter2 none")


def test_an_optional_ephemeral_that_was_set_only_for_the_plan_falls_to_its_default(adopt, job, engine):
    adopt(MODULE, {"size": 3})
    job(engine, *PLAN, TF_VAR_extra="early", **TOKEN).ok()

    assert "(default_used)" in job(engine, *APPLY, **TOKEN).ok().err
    assert saw(job, "3 hunter2 none")


def test_an_apply_is_not_started_without_a_value_that_terraform_insists_on(adopt, job, stand_in):
    adopt(MODULE + variable("key", "ephemeral = true", "default = null"), {"size": 3})
    job(require_terraform(), *PLAN, TF_VAR_key="early", **TOKEN).ok()

    assert "token is required" in job(stand_in, *APPLY, TF_VAR_key="late").failed("missing_required").err
    assert "TF_VAR_key" in job(stand_in, *APPLY, **TOKEN).failed("missing_required").err


def test_only_a_secret_that_the_plan_needs_must_be_readable(adopt, job, stand_in, refer):
    adopt(MODULE, {"size": 3})
    job(require_terraform(), *PLAN, **TOKEN).ok()

    refer("extra", "prod/missing")
    assert job(stand_in, *APPLY, **TOKEN).ok().json["tfvars"] == 'token = "hunter2"\n'
    refer("token", "prod/missing")
    job(stand_in, *APPLY, **TOKEN).failed("secret_unreadable")


def test_an_argument_cannot_change_a_planned_value_and_the_plans_secrets_are_masked(
    adopt, api, job, stand_in
):
    adopt(MODULE + variable("password"), {"size": 3})
    api.patch_set("prod/main", {"password": {"value": "planned-secret", "sensitive": True}}).ok()
    job(require_terraform(), *PLAN, **TOKEN).ok()
    api.patch_set("prod/main", {"password": {"value": "later-secret"}}).ok()

    ran = job(stand_in, "apply", "-var=size=4", "saved", GITHUB_ACTIONS="true", **TOKEN).ok()

    assert assignments(ran.json["tfvars"]) == {'token = "hunter2"'}
    assert "(fixed_by_plan)" in ran.err
    assert "::add-mask::planned-secret\n" in ran.err


def test_a_plan_that_needs_nothing_fetches_nothing_but_is_not_applied_unrecorded(adopt, api, job, engine):
    adopt(variable("size") + 'output "size" { value = var.size }', {"size": 3})
    job(engine, *PLAN, TF_VAR_size="1").ok()

    job(engine, *APPLY, VARSTACK_URL="").failed("missing_setting")
    assert "size = 3" in job(engine, *APPLY, "-no-color", TF_VAR_size="1").ok().out
    assert len(api.items("/audit/reads")) == 1


def test_an_encrypted_plan_gets_every_value_since_its_key_is_among_them(adopt, job):
    encryption = """
    terraform {
      encryption {
        key_provider "pbkdf2" "key" {
          passphrase = var.passphrase
          iterations = 200000
        }
        method "aes_gcm" "cipher" { keys = key_provider.pbkdf2.key }
        plan { method = method.aes_gcm.cipher }
      }
    }
    """
    adopt(MODULE + variable("passphrase") + encryption, {"size": 3, "passphrase": "sixteen-characters"})
    job(require("tofu"), *PLAN, **TOKEN).ok()

    job(require("tofu"), *APPLY, **TOKEN).ok()

    assert not zipfile.is_zipfile(job.folder / "saved")
    assert saw(job, "3 hunter2 none")


@pytest.mark.parametrize("members", [{"other": b""}, {"tfplan": b"\x12\xff"}, {"tfplan": b"\x0f"}])
def test_a_damaged_or_missing_plan_is_said(job, stand_in, members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)

    job(stand_in, *APPLY).failed("file_error")
    job.write({"saved": data.getvalue()})
    job(stand_in, *APPLY).failed("invalid_plan")
