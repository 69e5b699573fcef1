import pytest

from tests.support.command_line import write_files
from varstack.cli.failures import CommandError
from varstack.cli.transfer.patterns import PathPattern, walk


@pytest.mark.parametrize(
    ("pattern", "path", "names"),
    [
        ("{environment}/{module}.tfvars", "prod/net.v2.tfvars", {"environment": "prod", "module": "net.v2"}),
        ("{environment}/{module}.tfvars", "eu/prod/net.tfvars", None),
        ("{environment}/{module}.tfvars", "prod/net.tfvars.json", None),
        ("./**/{environment}/*.tfvars*", "a/b/prod/x.tfvars.json", {"environment": "prod"}),
        ("**/{environment}.env", "prod.env", {"environment": "prod"}),
        ("{environment}/{environment}.tfvars", "prod/qa.tfvars", None),
        ("[a]+/{set}.?", "[a]+/x.y", {"set": "x"}),
    ],
)
def test_a_path_tells_its_names(pattern, path, names):
    assert PathPattern(pattern).match(path) == names


def test_a_path_that_can_be_read_in_two_ways_is_refused():
    with pytest.raises(CommandError) as caught:
        PathPattern("{environment}-{module}.tfvars").match("prod-eu-net.tfvars")

    assert caught.value.code == "ambiguous_path"


@pytest.mark.parametrize("pattern", ["{env}/x.tfvars", "{environment/x.tfvars", "{}"])
def test_an_unknown_placeholder_is_refused(pattern):
    with pytest.raises(CommandError, match="unknown placeholder"):
        PathPattern(pattern)


def test_a_walk_follows_links_but_not_in_a_circle(tmp_path):
    write_files(tmp_path, {"a/x": "", "a/.terraform/y": ""})
    (tmp_path / "b").symlink_to("a")
    (tmp_path / "a/up").symlink_to("..")

    assert list(walk(tmp_path)) == [tmp_path / "a/x", tmp_path / "b/x"]
