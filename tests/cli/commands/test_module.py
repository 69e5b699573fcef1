import io
import tarfile

from tests.support.command_line import CommandLine, served, write_files

FILES = {
    "main.tf": 'variable "size" { default = 1 }',
    "logo.png": b"\xff\x00",
    "prod.tfvars": "hunter2",
    ".git/x": "",
}


def test_push_sends_the_module_but_never_its_tfvars(app, api, tmp_path):
    bodies = []

    def watching(environ, start_response):
        bodies.append(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        return app({**environ, "wsgi.input": io.BytesIO(bodies[-1])}, start_response)

    with served(watching) as url:
        ran = CommandLine(url)("module", "push", "app", "1.0.0", write_files(tmp_path / "app", FILES)).ok()

    with tarfile.open(fileobj=io.BytesIO(bodies[0])) as sent:
        assert sent.getnames() == [".terraform/varstack.json", "main.tf"]
    assert api.get("/modules/app/versions/1.0.0")["files"] == ["main.tf"]
    assert "Left behind: .git/, prod.tfvars" in ran.err


def test_a_version_never_changes(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "app", FILES))
    push = ("module", "push", "app", "1.0.0")

    assert cli(*push, "--json").ok().json["dropped"] == [".git/", "prod.tfvars"]
    assert cli(*push).ok().words == ["Nothing to change."]
    write_files(tmp_path / "app", {"main.tf": ""})
    cli(*push).failed("version_exists")


def test_a_dry_run_shows_what_pinned_environments_would_get(cli, company, tmp_path):
    folder = write_files(tmp_path / "app", {"main.tf": 'variable "zone" {}'})

    ran = cli("module", "push", "app", "2.0.0", folder, "--dry-run").ok()

    assert "If it were unpinned: app 2.0.0 in prod (not valid)" in ran.words
    assert company.get("/modules/app")["latest"] == "1.0.0"


def test_a_broken_module_is_annotated_in_its_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"infra/main.tf": "\nvariable {"}))

    ran = cli("module", "push", "app", "1.0.0", "infra", GITHUB_ACTIONS="true").failed("syntax_error")

    assert "file=infra/main.tf,line=2" in ran.err


def test_modules_versions_and_declarations_are_listed(cli, company):
    company.upload("app", 'variable "key" {\n  default = "hunter2"\n  sensitive = true\n}', "2.0.0").ok()

    assert cli("module").ok().words[1].startswith("app 2.0.0 ")
    assert [line.split()[1] for line in cli("module", "list", "app").ok().words] == [
        "VERSION",
        "2.0.0",
        "1.0.0",
    ]
    assert cli("module", "show", "app").ok().words[-1] == "key any (sensitive) sensitive"
    assert {"size number 1", "session string required, ephemeral"} <= set(
        cli("module", "show", "app", "1.0.0").words
    )


def test_exit_code_tells_that_a_version_would_bring_an_error_where_it_is_pinned(cli, company, tmp_path):
    words = ("module", "push", "app", "2.0.0", tmp_path, "--dry-run")
    (tmp_path / "main.tf").write_text('variable "size" {}')
    assert cli(*words, "--exit-code").status == 0
    (tmp_path / "main.tf").write_text('variable "other" {}')
    assert (cli(*words, "--exit-code").status, cli(*words).status) == (2, 0)
