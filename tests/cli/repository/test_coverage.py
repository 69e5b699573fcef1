from tests.support.command_line import write_files
from tests.support.repositories import edit


def test_an_item_says_where_its_pair_is_and_what_was_judged(offline, shop):
    checked = offline("check", "--all", shop, "--json").ok().json
    web = next(item for item in checked["items"] if (item["environment"], item["module"]) == ("prod", "web"))
    assert [web[field] for field in ("path", "unit", "workspace", "files", "judged", "unknown")] == [
        "stacks/web",
        None,
        None,
        ["envs/prod/common.tfvars", "envs/prod/web.tfvars"],
        4,
        ["image_tag"],
    ]
    assert checked["not_read"] == []
    assert offline("check", "--all", shop).out.endswith(
        "all valid. 8 values judged, 2 unknown. Not read: nothing.\n"
    )


def test_what_the_file_does_not_name_is_listed_and_counted(offline, shop):
    files = {
        "stacks/new/main.tf": 'variable "a" {}\nmodule "part" { source = "./part" }',
        "stacks/new/part/main.tf": 'variable "a" {}',
        "modules/spare/main.tf": 'variable "a" {}',
        "examples/one/main.tf": 'variable "a" {}',
        "stacks/new/prod.tfvars": "a = 1",
        "stacks/new/backend.tfvars": 'bucket = "b"',
    }
    edit(write_files(shop, files) / "varstack.toml", '["web", "dns"]', '["web"]')

    not_read = offline("check", "--all", shop, "--json").ok().json["not_read"]

    assert [tuple(item.values()) for item in not_read] == [
        ("root", "stacks/dns", "no environment uses it"),
        ("root", "stacks/new", "varstack.toml has no module with this path"),
        ("file", "stacks/new/prod.tfvars", "no pattern names it"),
    ]
    ran = offline("check", "--all", shop)
    assert ran.out.endswith(": 2 valid. 6 values judged, 2 unknown. Not read: 2 roots, 1 file.\n")
    assert "not read: stacks/new (not_read)" in ran.err


def test_a_pair_with_no_value_is_not_called_valid(offline, tmp_path):
    offline("init", write_files(tmp_path, {"main.tf": 'variable "size" {}'})).ok()
    out = offline("check", "--all", tmp_path).ok().out
    assert ("1 with no value to judge. 0 values judged, 1 unknown" in out, "valid" in out) == (True, False)


def test_the_advice_names_the_file_to_edit_and_never_says_to_remove_a_value(offline, shop):
    edit(shop / "envs/prod/dns.tfvars", "zone", "area")
    errors = offline("check", "--all", shop).failed("missing_required").err
    assert ("Set it in envs/prod/dns.tfvars" in errors, "never_declared" in errors) == (True, True)
    assert "remove" not in errors.lower()


def test_the_last_line_counts_the_modules_whose_children_were_not_read(offline, shop):
    child = 'module "vpc" {\n source = "acme/vpc/aws"\n name = var.zone\n}'
    top = write_files(shop, {"stacks/dns/child.tf": child})
    assert (
        offline("check", "--all", top)
        .ok()
        .out.endswith(": 3 valid. 8 values judged, 2 unknown. Not read: some children of 1 module.\n")
    )
