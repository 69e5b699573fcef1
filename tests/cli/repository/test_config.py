import pytest

from tests.support.repositories import edit


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("supplied =", "suplied =", 5, 'Did you mean "supplied"?'),
        ("[modules.dns]", "[module.dns]", 7, 'Did you mean "modules"?'),
        ("rank = -1", "rnak = -1", 22, 'Did you mean "rank"?'),
        ("rank = -1", 'rank = "low"', 22, "must be a whole number"),
        ('uses = ["web"]', 'uses = "web"', 11, "must be a list"),
        ('["web", "dns"]', '[\n  "web",\n  "dnss",\n]', 14, 'Did you mean "dns"?'),
        ('uses = ["web"]', 'policy = { error = ["undeclared"] }', 11, 'Did you mean "errors"?'),
        ('uses = ["web"]', 'inherits = ["staging"]', 11, "cycle"),
        ('uses = ["web"]', "description = 2026-01-01", 11, "must be a string"),
        ("{environment}/common", "{env}/common", 20, "unknown placeholder"),
        ("{environment}/common", "prod/common", 20, "tells no environment"),
        ('"stacks/dns"', "'stacks\\dns'", 8, 'Separate folders with "/"'),
        ('"stacks/dns"', "“stacks/dns”", 8, "smart quote"),
        ('"stacks/dns"', "stacks/dns", 8, "Text goes in quotes"),
        ('"stacks/dns"', '"stacks/none"', 8, "stacks/none"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_slip_is_refused_with_its_line(offline, shop, old, new, line, words, ending):
    path = shop / "varstack.toml"
    edit(path, old, new)
    path.write_text(path.read_text(), "utf-8-sig", newline=ending)

    ran = offline("check", "--all", shop)

    assert (ran.status, f"varstack.toml:{line}\n" in ran.err, words in ran.err) == (1, True, True), ran.err


def test_it_is_found_from_a_folder_beneath(offline, shop, monkeypatch, tmp_path):
    monkeypatch.chdir(shop / "stacks/web")
    assert len(offline("check", "--all", "--json").ok().json["items"]) == 3
    offline("check", "--all", tmp_path).failed("missing_config")


def test_a_file_that_a_placeholder_passes_over_is_named_unless_it_is_ignored(offline, shop):
    (shop / "envs/prod/wbe.tfvars").write_text("size = 3")
    assert "envs/prod/wbe.tfvars is not read" in offline("check", "--all", shop).ok().err
    edit(shop / "varstack.toml", "[modules.web]", 'ignore = ["**/wbe.tfvars"]\n[modules.web]')
    assert offline("check", "--all", shop).ok().err == ""


def test_a_file_of_a_module_that_is_not_used_there_is_named(offline, shop):
    (shop / "envs/staging/dns.tfvars").write_text('zone = "a"')
    assert "(module_not_used)" in offline("check", "--all", shop).ok().err


def test_a_link_out_of_the_repository_is_not_read(offline, shop, tmp_path):
    (tmp_path / "other.tfvars").write_text('zone = "hunter2"')
    (shop / "envs/staging/dns.tfvars").symlink_to(tmp_path / "other.tfvars")
    assert "leads out of" in offline("check", "--all", shop).failed("invalid_file").err


def test_an_empty_file_is_not_taken_for_a_repository_with_nothing(cli, shop):
    (shop / "varstack.toml").write_text("# Nothing\n")

    assert "empty" in cli("sync", shop, "--yes").failed("invalid_config").err
