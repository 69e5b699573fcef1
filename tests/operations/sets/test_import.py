import codecs

import pytest

IMPORT = "/environments/staging/sets/main/import"
HCL = 'size = 2\ntags = { team = "é" }\n'


@pytest.mark.parametrize(
    ("filename", "data"),
    [
        ("staging.tfvars", HCL.encode()),
        ("STAGING.TFVARS", codecs.BOM_UTF16_LE + HCL.replace("\n", "\r\n").strip().encode("utf-16-le")),
        ("staging.tfvars.json", codecs.BOM_UTF8 + '{"size": 2, "tags": {"team": "é"}}'.encode()),
        (".env", "# staging\nexport TF_VAR_size=2\nTF_VAR_tags='{ team = \"é\" }'\nOTHER=x\n".encode()),
    ],
)
def test_each_format_gives_the_same_values(team, filename, data):
    assert team.post(IMPORT, data=data, filename=filename).status == 201

    assert team.tfvars("staging", "app").json == {"region": "eu", "size": 2, "tags": {"team": "é"}}


def test_an_import_merges_and_importing_again_changes_nothing(team):
    team.put_set("staging/main", {"region": "us", "size": 9}).ok()

    first, second = (team.post(IMPORT, data=HCL.encode(), filename="a.tfvars").ok() for _ in range(2))

    assert (sorted(first["variables"]), second["changed"]) == (["region", "size", "tags"], False)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ('size = 2\nregion = "é"\n'.encode("cp1252"), "invalid_file"),
        ("size = 2\nregion = “eu”\n".encode(), "invalid_file"),
        (b"size = 2\nsize = 3\n", "invalid_file"),
        (b'size = 2\nsession = "hunter2"\n', "ephemeral_not_storable"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_nothing_is_stored(team, data, code):
    answer = team.post(IMPORT, data=data, filename="a.tfvars").refused(422, code)

    assert answer["detail"].startswith("a.tfvars:2: ")
    assert "hunter2" not in answer.text
    assert team.items("/environments/staging/sets") == []


def test_prune_removes_the_plain_entries_that_the_file_lacks(api):
    api.environment("pruned").ok()
    api.put_set("pruned/main", {"old": 1}, {"key": {"value": "k", "sensitive": True}}).ok()
    path = "/environments/pruned/sets/main/import"
    answer = api.post(path, data=b"TF_VAR_new=1\nOTHER=2", filename="a.env", prune=True).ok()
    assert list(answer["variables"]) == ["key", "new"]
    assert [found["range"]["line"] for found in answer.diagnostics("line_skipped")] == [2]
