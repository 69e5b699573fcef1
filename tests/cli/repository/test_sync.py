import json
import shutil

import pytest

from tests.support.command_line import CommandLine, write_files
from tests.support.repositories import HOME, edit

TAG = {"args": [{"var": "image_tag=v1"}]}


@pytest.fixture
def synced(cli, api, shop):
    cli("sync", shop, "--yes").ok()
    return api


def entries(api, place):
    return api.get(f"/environments/{place.replace('/', '/sets/')}", reveal=True).ok()["variables"]


def test_modules_environments_and_values_arrive_in_one_revision(cli, api, shop):
    head = api.head_revision()
    cli("sync", shop).failed("not_confirmed")
    assert cli("sync", shop, "--dry-run", "--exit-code").status == 2

    ran = cli("sync", shop, "--yes").ok()

    assert (api.head_revision(), "hunter" in ran.out + ran.err) == (head + 1, False)
    assert [item["valid"] for item in api.items("/status")] == [True] * 3
    assert api.tfvars("staging", "web", TAG).json == {"region": "eu", "size": 2, "image_tag": "v1"}
    described = {name: entry["description"] for name, entry in entries(api, "prod/web").items()}
    assert described == {"size": "Enough for a sale.", "subnets": "", "password": ""}
    assert "envs/prod/common.tfvars" in cli("explain", "region", "-e", "prod", "-m", "dns").ok().out


def test_an_unchanged_repository_makes_no_revision_wherever_it_lies(cli, api, shop, tmp_path):
    pipeline = CommandLine(
        cli.settings["VARSTACK_URL"], api.holding({"role": "writer"}, {"role": "publisher"}).token
    )
    pipeline("sync", shop, "--yes").ok()
    head, copy = api.head_revision(), shutil.copytree(shop, tmp_path / "copy")
    (copy / "stacks/web/README.md").write_text("Stray.")

    assert pipeline("sync", copy, "--exit-code").ok().words == ["Nothing to change."]
    assert (cli("sync", copy, "--dry-run", "--exit-code").status, api.head_revision()) == (0, head)


def test_the_preview_has_the_parts_of_the_final_values_that_change(cli, synced, shop):
    edit(shop / "envs/prod/web.tfvars", "port = 81", "port = 82")
    edit(shop / "envs/prod/web.tfvars", "hunter2", "hunter3")
    edit(shop / "envs/prod/common.tfvars", "us", "ca")

    assert cli("sync", shop, "--dry-run").ok().words[:6] == [
        "dns in prod",
        '~ region "us" -> "ca"',
        "web in prod",
        "~ password (sensitive)",
        '~ region "us" -> "ca"',
        '~ subnets[1 "b"].port 81 -> 82',
    ]


def test_modules_that_change_alike_share_a_heading(cli, synced, shop):
    edit(shop / "envs/prod/common.tfvars", "us", "ca")

    assert cli("sync", shop, "--dry-run").ok().words[:3] == [
        "dns, web in prod",
        '~ region "us" -> "ca"',
        "Sets",
    ]


def test_a_version_and_the_value_that_it_needs_are_judged_together(cli, synced, shop):
    edit(shop / "stacks/dns/main.tf", '"zone"', '"domain"')
    head = synced.head_revision()
    cli("sync", shop, "--yes").failed("would_break")
    edit(shop / "envs/prod/dns.tfvars", "zone", "domain")

    cli("sync", shop, "--yes").ok()

    assert (synced.head_revision(), list(entries(synced, "prod/dns"))) == (head + 1, ["domain"])


def test_old_errors_move_in_and_only_new_ones_are_refused(cli, api, shop):
    edit(shop / "envs/staging/web.tfvars", "2", '"two"')
    assert "envs/staging/web.tfvars:1" in cli("sync", shop, "--yes").ok().err
    edit(shop / "stacks/web/main.tf", 'variable "region"', '\n\nvariable "region"')
    edit(shop / "envs/staging/common.tfvars", "eu", "ap")
    cli("sync", shop, "--yes").ok()

    edit(shop / "varstack.toml", 'uses = ["web"]', 'uses = ["web", "dns"]')
    assert "zone is required" in cli("sync", shop, "--yes").failed("would_break").err
    cli("sync", shop, "--yes", "--force").ok()


def test_what_the_files_no_longer_have_goes_but_for_secrets_by_hand_and_environments(cli, synced, shop):
    synced.patch_set("prod/web", {"token": {"value": "t", "sensitive": True}}).ok()
    synced.put_set("prod/by-hand", {"size": 7}, rank=-5).ok()
    (shop / "envs/prod/web.tfvars").unlink()
    shutil.rmtree(shop / "envs/staging")
    edit(shop / "varstack.toml", '[environments.staging]\nuses = ["web"]', "")

    found = cli("sync", shop, "--yes", "--json").ok().json

    assert (found["secrets_kept"], found["environments_kept"]) == (["token in prod/web"], ["staging"])
    assert (list(entries(synced, "prod/web")), synced.items("/environments/staging/sets")) == (
        ["token"],
        [],
    )
    assert synced.tfvars("prod", "web", TAG)["size"] == 7
    assert cli("sync", shop, "--exit-code").status == 0


def test_a_set_that_no_repository_keeps_is_taken_over_only_with_adopt(cli, api, shop):
    api.environment("prod").ok()
    api.put_set("prod/dns", {"zone": "old", "stale": 1}).ok()
    assert "prod/dns" in cli("sync", shop, "--yes").failed("not_adopted").err

    cli("sync", shop, "--yes", "--adopt").ok()

    assert list(entries(api, "prod/dns")) == ["zone"]
    assert HOME in cli("set", "-e", "prod", "--set", "dns", "zone=x").failed("managed_elsewhere").err
    edit(shop / "varstack.toml", HOME, "another")
    cli("sync", shop, "--yes", "--adopt").failed("managed_elsewhere")


def test_what_the_file_never_set_stays_and_what_it_no_longer_sets_goes(cli, synced, shop):
    edit(
        shop / "varstack.toml",
        'uses = ["web", "dns"]',
        'uses = ["web", "dns"]\nworkspace = "a"\nheirs = ["b"]',
    )
    cli("sync", shop, "--yes").ok()
    synced.upload("other", 'variable "tag" {}').ok()
    by_hand = {"uses": {"other": "1.0.0"}, "supplied": {"other": ["tag"]}, "description": "Live."}
    synced.patch("/environments/prod", by_hand).ok()
    edit(shop / "varstack.toml", 'uses = ["web", "dns"]\nworkspace = "a"\nheirs = ["b"]', 'uses = ["dns"]')

    cli("sync", shop, "--yes").ok()

    prod = synced.get("/environments/prod").json
    assert (sorted(prod["uses"]), prod["supplied"]) == (["dns", "other"], {"other": ["tag"]})
    assert (prod["description"], prod.get("workspace"), prod["heirs"]) == ("Live.", None, [])


def test_an_ephemeral_value_is_left_out(cli, api, shop):
    (shop / "envs/staging/web.tfvars").write_text('size = 2\nsession = "hunter2"')
    assert "(ephemeral_not_storable)" in cli("sync", shop, "--yes").ok().err
    assert list(entries(api, "staging/web")) == ["size"]


def test_markdown_keeps_what_users_wrote_inside_code(cli, synced, shop):
    hostile = "```\\n/merge @all <img src=x> ````"
    edit(shop / "envs/prod/dns.tfvars", "example.com", hostile)
    edit(shop / "envs/prod/web.tfvars", "hunter2", "hunter3")
    edit(shop / "envs/staging/web.tfvars", "2", "200")

    ran = cli("sync", shop, "--dry-run", "--format", "markdown").failed("would_break")

    assert f'`````diff\n~  zone  "example.com" -> "{hostile}"\n`````' in ran.out
    assert (ran.out.count("@all"), "hunter" in ran.out, "That is too many." in ran.out) == (1, False, True)


def test_markdown_fits_a_comment(cli, synced, shop):
    names = [f"module{number}" for number in range(12)]
    modules = "".join(f'[modules.{name}]\npath = "stacks/dns"\n' for name in names)
    edit(shop / "varstack.toml", "[environments.staging]", f"{modules}[environments.staging]")
    edit(shop / "varstack.toml", '["web", "dns"]', repr(names))
    for letter, words in (("a", ["--yes"]), ("b", ["--dry-run", "--format", "markdown"])):
        values = ", ".join(f'"{letter * 60}{number}"' for number in range(200))
        (shop / "envs/prod/common.tfvars").write_text(f"region = [{values}]")
        for name in names:
            (shop / f"envs/prod/{name}.tfvars").write_text(f'zone = "{letter}-{name}"')
        ran = cli("sync", shop, *words).ok()
    assert (40_000 < len(ran.out) < 65_536, "There is no room" in ran.out) == (True, True)


def test_the_preview_has_only_the_settings_that_change(cli, synced, shop):
    edit(shop / "varstack.toml", 'uses = ["web"]', 'uses = ["web"]\nworkspace = "stage"')
    assert cli("sync", shop, "--dry-run").ok().words[:3] == [
        "Environments",
        '~ staging (workspace) null -> "stage"',
        "It changes no final value. It writes 1 environment.",
    ]


def test_a_value_by_hand_is_refused_and_once_forced_counts_as_a_difference(cli, synced, shop):
    synced.put_set("prod/zz", rank=5).ok()
    words = ("set", "-e", "prod", "--set", "zz", "size=9")
    cli("set", "-e", "prod", "-m", "web", "size=9").failed("managed_elsewhere")
    assert "envs/prod/web.tfvars" in cli(*words).failed("managed_elsewhere").err
    assert "--override" in cli(*words[:-1], "size=500", "--force").failed("would_break").err
    cli(*words[:-1], "size=500", "--force", "--override").ok()

    ran = cli("sync", shop, "--dry-run", "--exit-code")

    assert (ran.status, "(overridden)" in ran.err) == (2, True)


def test_inside_the_repository_names_need_no_prefix(cli, api, shop, monkeypatch):
    edit(shop / "varstack.toml", "[modules.web]", 'prefix = "pay"\n[modules.web]')
    cli("sync", shop, "--yes").ok()
    monkeypatch.chdir(shop / "stacks")

    for module in ("dns", "pay.dns"):
        assert cli("tfvars", "-e", "prod", "-m", module).ok().json == {"region": "us", "zone": "example.com"}
    assert "region" in cli("set", "-e", "prod", "--set", "common", "region=x").failed("managed_elsewhere").err
    paths = {
        item["module"]: item["path"]
        for item in cli("affected", "--since", "1", "--paths", "--json").json["items"]
    }
    assert paths == {"pay.web": "../stacks/web", "pay.dns": "../stacks/dns"}


def test_children_that_are_installed_later_are_synced_and_then_kept(cli, offline, synced, shop, tmp_path):
    call = 'module "zone" {\n  source = "git::https://example.com/zone.git"\n  name   = var.zone\n}\n'
    write_files(shop, {"stacks/dns/zone.tf": call})
    cli("sync", shop, "--yes").ok()
    bare = shutil.copytree(shop, tmp_path / "bare")
    rule = 'variable "name" {\n validation {\n  condition = var.name != "bad"\n  error_message = "No."\n }\n}'
    record = {"Key": "zone", "Source": "git::https://example.com/zone.git", "Dir": ".terraform/modules/zone"}
    installed = {"zone/main.tf": rule, "modules.json": json.dumps({"Modules": [record]})}
    write_files(shop / "stacks/dns/.terraform/modules", installed)
    edit(shop / "envs/prod/dns.tfvars", "example.com", "bad")

    offline("check", "--all", shop).failed("validation_failed")
    cli("sync", shop, "--yes").failed("would_break")

    edit(shop / "envs/prod/dns.tfvars", "bad", "example.com")
    cli("sync", shop, "--yes").ok()
    assert cli("sync", bare, "--exit-code").status == 0
