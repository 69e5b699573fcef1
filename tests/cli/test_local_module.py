import json
import os
import subprocess

import pytest

from tests.support.command_line import clean_environment, write_files
from tests.support.programs import require_terraform
from varstack.cli.failures import CommandError
from varstack.cli.local_module import read_module
from varstack.engine.bundle.manifest import PathSpan

READS_ANYTHING = 'variable "f" {}\nlocals { a = file(var.f) }'


def calling(**sources):
    return "".join(f'module "{name}" {{ source = "{source}" }}\n' for name, source in sources.items())


def sent(folder, **options):
    return sorted(read_module(folder, **options).bundle.view())


def advice(folder, **options):
    return "\n".join(f"{each['summary']}. {each['detail']}" for each in read_module(folder, **options).notes)


@pytest.fixture
def repository(tmp_path):
    return write_files(tmp_path, {".git/HEAD": ""})


def test_what_may_hold_secrets_is_left_behind_even_where_it_could_be_read(tmp_path):
    secret = ["prod.tfvars", "sub/a.auto.tfvars.json", ".env", "terraform.tfstate.backup"]
    hidden = [".git/config", ".terraform/providers/x", ".DS_Store"]
    files = {"main.tf": READS_ANYTHING, "id": "-----BEGIN OPENSSH PRIVATE KEY-----"}
    write_files(tmp_path, files | dict.fromkeys(["templates/user.tftpl", *secret, *hidden], ""))

    assert sent(tmp_path) == ["main.tf", "templates/user.tftpl"]
    assert list(read_module(tmp_path).bundle.dropped) == sorted([*secret, ".git/", ".terraform/"])


def test_a_saved_plan_is_left_behind_whatever_its_name(tmp_path):
    write_files(tmp_path, {"main.tf": 'variable "a" { default = "main.tf" }\nlocals { a = file(var.a) }'})
    environ = clean_environment({"CHECKPOINT_DISABLE": "1"})
    subprocess.run(
        [require_terraform(), "plan", "-out=saved"],
        cwd=tmp_path,
        env=environ,
        check=True,
        capture_output=True,
    )

    assert "saved" in read_module(tmp_path).bundle.dropped
    assert sent(tmp_path) == ["main.tf"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ('locals { a = file("a.json") }', ["a.json"]),
        ('locals { a = fileexists("${path.module}/data/../a.json") }', ["a.json"]),
        ('locals { a = file("${path.root}/data/${var.n}.yaml") }', ["data/b.yaml", "data/deep/c.yaml"]),
        ('locals { a = file(format("%s/data/%s.txt", path.module, var.n)) }', ["data/d.txt"]),
        ('locals { a = file(join("/", [path.module, "a.json"])) }', ["a.json"]),
        ('locals { a = filemd5(var.n ? "a.json" : local.b) }\nlocals { b = "t.tpl" }', ["a.json", "t.tpl"]),
        ('locals { a = [for f in fileset(".", "data/*.yaml") : file("./${f}")] }', ["data/b.yaml"]),
        ('locals { a = templatefile("t.tpl", {}) }', ["data/d.txt", "t.tpl"]),
        ('resource "a" "b" {\n  x = file("a.json")\n  y = file(var.n)\n}', ["a.json"]),
        ('provider "a" { credentials = file("a.json") }', []),
        ('resource "a" "b" {\n  connection { key = file("a.json") }\n}', []),
        ('locals { a = [file("~/a.json"), file("/etc/hostname"), file("${path.cwd}/a.json")] }', []),
        ('# file("a.json")', []),
    ],
)
def test_only_what_the_configuration_can_read_is_sent(tmp_path, text, expected):
    others = dict.fromkeys(["a.json", "data/b.yaml", "data/deep/c.yaml", "data/d.txt", "sub/main.tf"], "")
    write_files(tmp_path, {"main.tf": text, "t.tpl": '${file("data/d.txt")}', **others})

    assert sent(tmp_path) == sorted(["main.tf", *expected])


def test_json_configuration_calls_and_reads_too(tmp_path):
    text = {"module": {"a": {"source": "./a", "text": '${file("x")}'}}, "//": "${"}
    write_files(tmp_path, {"main.tf.json": json.dumps(text), "a/main.tf": "", "x": "", "y": ""})

    assert sent(tmp_path) == ["a/main.tf", "main.tf.json", "x"]


def test_children_are_followed_within_the_work_tree(repository):
    files = {
        "stacks/app/main.tf": calling(db="../../modules/db", again="../app"),
        "modules/db/main.tf": calling(disk="../disk") + 'locals { a = file("${path.module}/sizes.json") }',
        "modules/db/sizes.json": "",
        "modules/db/README.md": "",
        "modules/disk/main.tf": calling(back="../db"),
        "modules/unused/main.tf": "",
    }
    module = read_module(write_files(repository, files) / "stacks/app")

    assert (module.bundle.path, module.notes) == ("stacks/app", [])
    assert sorted(module.bundle.view()) == [
        *("../../modules/db/main.tf", "../../modules/db/sizes.json", "../../modules/disk/main.tf", "main.tf")
    ]


def test_outside_git_a_root_folder_must_be_named(tmp_path):
    app = write_files(tmp_path, {"app/main.tf": calling(db="../db"), "db/main.tf": ""}) / "app"

    assert sent(app) == ["main.tf"]
    assert "module.db" in advice(app)
    assert "--root" in advice(app)
    assert sent(app, root=tmp_path) == ["../db/main.tf", "main.tf"]
    with pytest.raises(CommandError, match="is not inside"):
        read_module(app, tmp_path / "db")


def test_an_override_changes_a_source_and_a_variable_brings_each_candidate(tmp_path):
    files = {
        "main.tf": calling(a="./old", b="./kinds/${var.kind}"),
        "a_override.tf": calling(a="./new"),
        **{f"{name}/main.tf": "" for name in ("old", "new", "kinds/x", "kinds/y")},
    }

    assert sent(write_files(tmp_path, files)) == [
        *("a_override.tf", "kinds/x/main.tf", "kinds/y/main.tf", "main.tf", "new/main.tf")
    ]


def test_a_linked_child_calls_its_own_from_where_it_really_is(repository):
    files = {"app/main.tf": calling(a="./a"), "lib/a/main.tf": calling(b="../b"), "lib/b/main.tf": ""}
    (write_files(repository, files) / "app/a").symlink_to("../lib/a")

    view = read_module(repository / "app").bundle.view()

    assert view.child(view.child(".", "a", "./a"), "a.b", "../b") == "../lib/b"


@pytest.mark.parametrize("data", [".terraform", "elsewhere"])
def test_remote_children_come_from_where_init_put_them(tmp_path, monkeypatch, data):
    monkeypatch.setenv("TF_DATA_DIR", data)
    text = 'module "vpc" {\n  source = "acme/vpc/aws"\n  version = "%s"\n}\n'
    write_files(tmp_path, {"main.tf": text % "~> 5.1"})
    assert "terraform init" in advice(tmp_path)

    source = "registry.terraform.io/acme/vpc/aws"
    records = [
        {"Key": key, "Source": source, "Version": "5.2.0", "Dir": f"{data}/modules/{key}"}
        for key in ("vpc", "old")
    ]
    installed = {"vpc/main.tf": calling(a="./a"), "vpc/a/main.tf": "", "vpc/b/main.tf": "", "old/main.tf": ""}
    write_files(tmp_path / data / "modules", installed | {"modules.json": json.dumps({"Modules": records})})
    assert sent(tmp_path) == [".terraform/modules/vpc/a/main.tf", ".terraform/modules/vpc/main.tf", "main.tf"]
    assert read_module(tmp_path).bundle.view().child(".", "vpc", "acme/vpc/aws") == ".terraform/modules/vpc"

    for outdated in (text % "~> 5.1.0", text % ">= 4, < 5", calling(vpc="other/vpc/aws")):
        write_files(tmp_path, {"main.tf": outdated})
        assert sent(tmp_path) == ["main.tf"]
        assert "another source or version" in advice(tmp_path)


@pytest.mark.parametrize(("negation", "is_sent"), [("!data", False), ("!da**.json", False), ("!data/", True)])
def test_a_negation_takes_back_only_what_it_does_for_terraform(repository, negation, is_sent):
    files = {"main.tf": READS_ANYTHING, "data/private.json": "", ".terraformignore": f"*.json\n{negation}"}
    write_files(repository / "app", files)

    assert ("data/private.json" in read_module(repository / "app").bundle.view()) == is_sent


def test_what_is_ignored_is_not_sent_and_not_known_to_be_absent(repository):
    files = dict.fromkeys(["lambda/a.js", "lambda/keep.js", "x/lambda/b.js", "a.pem", "x/top", "top"], "")
    files |= {"main.tf": READS_ANYTHING + "\n" + calling(old="./old"), "old/main.tf": "", "old/vars.tf": ""}
    write_files(
        repository / "app", files | {".terraformignore": "# a\nlambda/\n!keep.js\r\n/top\nold/vars.tf\n.t*"}
    )
    write_files(repository, {".terraformignore": "*.pem"})

    view = read_module(repository / "app").bundle.view()

    assert sorted(view) == ["lambda/keep.js", "main.tf", "x/top"]
    assert not view.has_all(PathSpan("lambda/a.js"))
    assert view.has_all(PathSpan("nothing.js"))
    assert "module.old" in advice(repository / "app")


def test_a_link_is_followed_within_the_work_tree_but_to_no_secret(tmp_path):
    files = {"git/.git/HEAD": "", "git/app/prod.tfvars": "", "git/labels": "ours", "key": "", "far/x": ""}
    write_files(tmp_path, files | {"common.tf": READS_ANYTHING})
    links = {"common.tf": "../../common.tf", "labels": "../labels", "values": "prod.tfvars"}
    for name, target in (links | {"key": "../../key", "far": "../../far"}).items():
        (tmp_path / "git/app" / name).symlink_to(target)
    os.mkfifo(tmp_path / "git/app/pipe")

    view = read_module(tmp_path / "git/app").bundle.view()

    assert dict(view) == {"common.tf": READS_ANYTHING.encode(), "labels": b"ours"}
    assert not any(view.has_all(PathSpan(name)) for name in ("values", "key", "far/x", "pipe"))


def test_as_text_a_binary_file_becomes_unknown(tmp_path):
    text = 'locals { é = filemd5("logo.png") }'
    texts = read_module(write_files(tmp_path, {"main.tf": text, "logo.png": b"\xff"})).texts()

    assert json.loads(texts.pop(".terraform/varstack.json"))["unread"] == ["logo.png"]
    assert texts == {"main.tf": text}


def test_configuration_that_cannot_be_read_is_never_just_left_out(tmp_path):
    write_files(tmp_path, {"main.tf": b"\xff"})
    with pytest.raises(CommandError, match=r"main\.tf is not valid UTF-8"):
        read_module(tmp_path).texts()

    (tmp_path / "broken.tf").symlink_to("gone")
    with pytest.raises(CommandError, match=r"broken\.tf"):
        read_module(tmp_path)


def test_a_folder_with_no_configuration_is_refused(tmp_path):
    with pytest.raises(CommandError) as caught:
        read_module(write_files(tmp_path, {"sub/main.tf": ""}))

    assert caught.value.code == "not_a_module"


def test_the_dialect_is_opentofu_s_only_if_asked_or_if_nothing_else_fits(tmp_path):
    assert read_module(write_files(tmp_path, {"main.tofu": ""})).bundle.dialect == "opentofu"

    write_files(tmp_path, {"main.tf": ""})
    assert "--dialect opentofu" in advice(tmp_path)
    assert list(read_module(tmp_path, dialect="opentofu").bundle.view().configuration(".")) == ["main.tofu"]
