import io
import tarfile

import pytest

from tests.support.api import Api
from tests.support.modules import APP, variable
from varstack.server.app import create_app

VERSION = "/modules/app/versions/1.0.0"


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def test_an_upload_gives_the_declarations(api):
    answer = api.upload("app", APP)

    assert answer.status == 201
    size = answer["variables"]["size"]
    assert (size["type"], size["default"], size["required"]) == ("number", 1, False)
    assert size["validations"][0]["condition"] == "var.size <= 10"
    assert answer["variables"]["session"]["ephemeral"]
    assert api.get(VERSION)["variables"] == answer["variables"]


def test_a_sensitive_default_is_redacted(api):
    answer = api.upload("app", variable("key", "sensitive = true", 'default = "hunter2"'))

    assert answer["variables"]["key"]["redacted"]
    assert "hunter2" not in answer.text + api.get(VERSION).text


def test_a_version_never_changes(api):
    first = api.upload("app", APP)

    again = api.upload("app", APP)
    assert (again.status, again["revision"]) == (200, first["revision"])
    api.upload("app", variable("other")).refused(409, "version_exists")
    assert api.head_revision() == first["revision"]


def test_latest_is_the_version_uploaded_last(api):
    for version in ("2.0.0", "1.5.0"):
        api.upload("app", APP, version).ok()

    assert api.get("/modules/app/versions/latest")["version"] == "1.5.0"
    assert [found["latest"] for found in api.items("/modules")] == ["1.5.0"]
    assert [found["version"] for found in api.items("/modules/app/versions", limit=1)] == ["1.5.0", "2.0.0"]
    api.upload("app", APP, "latest").refused(422, "invalid_request")


@pytest.mark.parametrize(
    ("text", "line"),
    [('variable "a" {\n  type = \n}\n', 2), (variable("a", "type = number", 'default = "x"'), 3)],
)
def test_a_wrong_module_is_refused_with_its_place(api, text, line):
    answer = api.upload("app", text).refused(422, "invalid_module")

    place = answer["diagnostics"][0]["range"]
    assert (place["file"], place["line"]) == ("main.tf", line)
    api.get("/modules/app").refused(404, "module_not_found")


def test_an_archive_is_read_from_a_folder_without_its_secrets(api):
    files = {"live/main.tf": APP, "live/prod.tfvars": 'password = "hunter2"', "README.md": "x"}

    answer = api.put(VERSION, data=archive(files), path="live").ok()

    assert (answer["files"], answer["dropped"]) == (["main.tf"], ["prod.tfvars"])
    assert answer.diagnostics("file_dropped")
    assert api.upload("app", APP).status == 200


def test_a_damaged_archive_is_refused(api):
    api.put(VERSION, data=archive({"main.tf": APP})[:-20]).refused(422, "invalid_archive")
    api.put(VERSION, data=b"junk", headers={"Content-Type": "application/gzip"}).refused(
        422, "invalid_archive"
    )


def test_another_process_reads_a_module_and_its_data_files_from_the_store(api, open_service):
    files = {"main.tf": 'output "text" {\n  value = file("${path.module}/a.txt")\n}\n', "a.txt": "héllo"}
    api.put(VERSION, {"files": files}).ok()

    other = Api.of_app(create_app(open_service()))

    assert other.resolve(None, "app")["outputs"]["text"] == {"known": True, "value": "héllo"}
