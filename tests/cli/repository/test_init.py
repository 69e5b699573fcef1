import tomllib

import pytest

from tests.support.command_line import write_files
from tests.support.repositories import commit, git


def declaring(*names):
    return "".join(f'variable "{name}" {{}}\n' for name in names)


def setting(*names):
    return "".join(f"{name} = 1\n" for name in names)


BACKEND = 'bucket = "state"\nkey = "a.tfstate"\nregion = "eu"\n'
TWO_ROOTS = {
    "stacks/web/main.tf": declaring("size", "region"),
    "stacks/dns/main.tf": declaring("zone", "region"),
}
# The other files; each file of values with its set and its names; and what each environment uses.
LAYOUTS = {
    "a file for each module, beside a common one": (
        TWO_ROOTS,
        {
            "envs/dev/common.tfvars": ("dev/common", "region"),
            "envs/dev/web.tfvars": ("dev/web", "size"),
            "envs/prod/common.tfvars": ("prod/common", "region"),
            "envs/prod/web.tfvars": ("prod/web", "size"),
            "envs/prod/dns.tfvars": ("prod/dns", "zone"),
        },
        {"dev": ["web"], "prod": ["dns", "web"]},
    ),
    "one file for many roots": (
        TWO_ROOTS,
        {
            "environments/blue/blue.tfvars": ("blue/main", "size zone region"),
            "environments/green/green.tfvars": ("green/main", "size zone region"),
        },
        {"blue": ["dns", "web"], "green": ["dns", "web"]},
    ),
    "environments inside each root": (
        TWO_ROOTS | {"stacks/web/env/dev/backend.tfvars": BACKEND, "stacks/web/env/dev/s3.tfvars": BACKEND},
        {
            "stacks/web/env/dev/terraform.tfvars": ("dev/web", "size region"),
            "stacks/dns/env/weu-prod/terraform.tfvars": ("weu-prod/dns", "zone region"),
        },
        {"dev": ["web"], "weu-prod": ["dns"]},
    ),
    "a root for each environment": (
        {
            f"envs/{name}/main.tf": declaring("size") + 'module "app" { source = "../../app" }'
            for name in ("prod", "test")
        }
        | {"app/main.tf": ""},
        {
            "envs/prod/terraform.tfvars": ("prod/prod", "size"),
            "envs/test/terraform.tfvars": ("test/test", "size"),
        },
        {"prod": ["prod"], "test": ["test"]},
    ),
    "roots for each environment": (
        {f"live/{name}/vpc/main.tf": declaring("cidr", "region") for name in ("dev", "prod")},
        {
            "live/dev/common.tfvars": ("dev/common", "region"),
            "live/prod/common.tfvars": ("prod/common", "region"),
            "live/dev/vpc/terraform.tfvars": ("dev/dev-vpc", "cidr"),
            "live/prod/vpc/terraform.tfvars": ("prod/prod-vpc", "cidr"),
        },
        {"dev": ["dev-vpc"], "prod": ["prod-vpc"]},
    ),
    "one root at the top": (
        {"main.tf": declaring("size", "region", "tags", "token"), "prod.example.tfvars": "size = 1"},
        {
            "terraform.tfvars": ("global/repo", "region"),
            "vars/tags.tfvars": ("global/repo-tags", "tags"),
            "vars/dev.tfvars": ("dev/repo", "size token"),
            "vars/prod.tfvars": ("prod/repo", "size"),
            "vars/prod.secrets.tfvars": ("prod/repo-secrets", "token"),
        },
        {"global": [], "dev": ["repo"], "prod": ["repo"]},
    ),
    "regions beneath environments": (
        {"app/main.tf": declaring("size", "region")},
        {
            "config/prod/common.tfvars": ("prod/common", "size"),
            "config/prod/eu-west-1.tfvars": ("prod-eu-west-1/main", "region"),
            "config/prod/us-east-1.tfvars": ("prod-us-east-1/main", "region"),
        },
        {"prod": [], "prod-eu-west-1": ["app"], "prod-us-east-1": ["app"]},
    ),
    "both names in the file's": (
        TWO_ROOTS,
        {
            "vars/web-prod.tfvars": ("prod/web", "size region"),
            "vars/prod_dns.tfvars": ("prod/dns", "zone region"),
        },
        {"prod": ["dns", "web"]},
    ),
    "both names in a file inside the root": (
        TWO_ROOTS,
        {
            f"stacks/{root}/varfiles/{name}-{root}.tfvars": (f"{name}/{root}", f"{own} region")
            for name in ("dev", "prod")
            for root, own in (("web", "size"), ("dns", "zone"))
        },
        {"dev": ["dns", "web"], "prod": ["dns", "web"]},
    ),
    "a root with an environment's word for a name": (
        {f"stacks/{name}/main.tf": declaring("size") for name in ("web", "review")},
        {"stacks/tfvars/prod.tfvars": ("prod/main", "size")},
        {"prod": ["review", "web"]},
    ),
    "backend settings that a root requires": (
        {"app/main.tf": declaring("size", "bucket")},
        {
            "app/tfvars/prod.tfvars": ("prod/app", "size"),
            "app/backends/prod.tfvars": ("prod/backend", "bucket"),
        },
        {"prod": ["app"]},
    ),
    "modules by other names": (
        TWO_ROOTS,
        {
            "vars/frontend/dev.tfvars": ("dev/web", "size region"),
            "vars/frontend/prod.tfvars": ("prod/web", "size region"),
            "vars/route53/prod.tfvars": ("prod/dns", "zone region"),
        },
        {"dev": ["web"], "prod": ["dns", "web"]},
    ),
    "folders that a pipeline copies over the root": (
        {"app/main.tf": declaring("size", "zone")}
        | {f"app/_vars/{name}/backend.tf": 'terraform {\n  backend "s3" {}\n}' for name in ("dev", "live")},
        {
            f"app/_vars/{name}/{part}.auto.tfvars": (f"{name}/app-{part}", part)
            for name in ("dev", "live")
            for part in ("size", "zone")
        },
        {"dev": ["app"], "live": ["app"]},
    ),
    "a file for each customer": (
        TWO_ROOTS,
        {
            "stacks/web/projects/acme.tfvars": ("acme/web", "size region"),
            "stacks/web/projects/initech.tfvars": ("initech/web", "size region"),
            "stacks/dns/projects/hooli.tfvars": ("hooli/dns", "zone region"),
        },
        {"acme": ["web"], "initech": ["web"], "hooli": ["dns"]},
    ),
    "a root for each environment, with its file elsewhere": (
        {f"components/{name}/main.tf": declaring("zone") for name in ("dev", "prod", "links")},
        {
            f"environments/{name}/{name}.tfvars": (f"{name}/{name}", "zone")
            for name in ("dev", "prod", "links")
        },
        {name: [name] for name in ("dev", "prod", "links")},
    ),
    "roots under modules": (
        {"modules/web/main.tf": declaring("size"), "modules/unused/main.tf": declaring("other")},
        {"envs/prod/web.tfvars": ("prod/web", "size")},
        {"prod": ["web"]},
    ),
}


def init(offline, folder, files):
    found = offline("init", write_files(folder, files), "--json").ok().json
    return found, tomllib.loads((folder / "varstack.toml").read_text())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_known_and_then_passes_the_check(offline, tmp_path, layout):
    others, values, uses = LAYOUTS[layout]
    files = others | {path: setting(*names.split()) for path, (_, names) in values.items()}

    found, config = init(offline, tmp_path / "repo", files)

    assert found["placed"] == {path: place for path, (place, _) in values.items()}
    assert found["environments"] == uses
    assert not any("supplied" in module for module in config["modules"].values())
    checked = offline("check", "--all", tmp_path / "repo", "--json").ok()
    assert (len(checked.json["items"]), checked.err) == (sum(map(len, uses.values())), "")


def test_files_that_are_alike_share_a_pattern(offline, tmp_path):
    others, values, _ = next(iter(LAYOUTS.values()))
    _, config = init(offline, tmp_path, others | {path: setting(name) for path, (_, name) in values.items()})
    assert config["values"] == [
        {"pattern": "envs/{environment}/common.tfvars", "set": "common", "rank": -1},
        {"pattern": "envs/{environment}/{module}.tfvars"},
    ]


def test_the_values_are_those_that_terraform_would_load(cli, api, tmp_path):
    files = {
        "envs/prod/main.tf": declaring("a", "b", "c"),
        "envs/prod/terraform.tfvars": "a = 1\nb = 1\nc = 1",
        "envs/prod/terraform.tfvars.json": '{"b": 2, "c": 2}',
        "envs/prod/z.auto.tfvars": "c = 4",
        "shared/base.tfvars": "c = 3",
    }
    (write_files(tmp_path, files) / "envs/prod/a.auto.tfvars").symlink_to("../../shared/base.tfvars")

    found = cli("init", tmp_path, "--json").ok().json
    cli("sync", tmp_path, "--yes").ok()

    assert (found["unplaced"], api.tfvars("prod", "prod").json) == ({}, {"a": 1, "b": 2, "c": 4})


def test_a_folder_of_linked_declarations_is_no_root(offline, tmp_path):
    write_files(
        tmp_path, {"envs/variables.tf": declaring("size"), "envs/prod.tfvars": "size = 1", "web/main.tf": ""}
    )
    (tmp_path / "web/variables.tf").symlink_to("../envs/variables.tf")
    assert init(offline, tmp_path, {})[0]["environments"] == {"prod": ["web"]}


def test_files_shared_in_one_part_of_a_repository_stay_there(offline, tmp_path):
    files = {f"{team}/{root}/main.tf": declaring("size") for team, root in ("aw", "ax", "by", "bz")}
    _, config = init(offline, tmp_path, files | {f"{team}/envs/prod.tfvars": "size = 1" for team in "ab"})
    assert [rule["modules"] for rule in config["values"]] == [["w", "x"], ["y", "z"]]


def test_what_no_file_sets_is_supplied_and_what_one_file_lacks_is_an_error(offline, tmp_path):
    files = {"main.tf": declaring("size", "tag"), "dev.tfvars": "size = 1", "prod.tfvars": ""}
    _, config = init(offline, tmp_path / "app", files)
    assert config["modules"] == {"app": {"path": ".", "supplied": ["tag"]}}
    assert "# Guess: No file sets tag" in (tmp_path / "app/varstack.toml").read_text()
    items = offline("check", "--all", tmp_path / "app", "--json").json["items"]
    assert {item["environment"]: item["valid"] for item in items} == {"dev": True, "prod": False}


def test_each_file_that_is_left_out_is_named_with_its_reason(offline, tmp_path):
    files = {
        "web/main.tf": declaring("size"),
        "web/dev.tfvars": "size = 1",
        "web/local.tfvars": "size = 2",
        "web/prod.tfvars": "size = ",
        "web/backend.tfvars": BACKEND,
        "other/dev.tfvars": "unknown = 1",
        "broken/main.tf": "variable {",
        "broken/dev.tfvars": "size = 1",
        "examples/simple/main.tf": "",
        ".gitignore": "local.tfvars",
    }
    commit(write_files(tmp_path, files))
    git(tmp_path, "remote", "add", "origin", "https://me:hunter2@git.example.com/acme/infra.git")

    found, config = init(offline, tmp_path, {})

    assert {path: reason.split(":")[0] for path, reason in found["unplaced"].items()} == {
        "broken/dev.tfvars": "its module is left out",
        "other/dev.tfvars": "no root module declares most of its names",
        "web/backend.tfvars": "backend settings",
        "web/local.tfvars": "git ignores it, so it may hold secrets",
        "web/prod.tfvars": "it cannot be read",
    }
    assert list(found["folders_left_out"]) == ["broken", "examples/simple"]
    assert config["managed_by"] == "https://git.example.com/acme/infra"
    not_read = offline("check", "--all", tmp_path, "--json").ok().json["not_read"]
    assert [item["path"] for item in not_read] == sorted(
        {"broken", *found["unplaced"]} - {"web/backend.tfvars"}
    )


def test_the_files_of_a_module_that_is_gone_are_not_given_to_the_others(offline, tmp_path):
    files = {f"stacks/{name}/main.tf": declaring("debug") for name in ("web", "dns")}
    files |= {f"envs/{name}/prod.tfvars": "debug = 1" for name in ("web", "dns", "cache")}
    assert list(init(offline, tmp_path, files)[0]["unplaced"]) == ["envs/cache/prod.tfvars"]


def test_it_never_overwrites(offline, shop):
    before = (shop / "varstack.toml").read_text()
    offline("init", shop).failed("file_exists")
    assert (shop / "varstack.toml").read_text() == before
    offline("init", shop / "envs").failed("not_a_module")
