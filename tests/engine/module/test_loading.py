import json
from dataclasses import replace

import pytest

from tests.support.resolving import codes, data, find, load, refusal, rule, variable
from varstack.engine.diagnostics import Severity
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.definitions import Resource


def test_a_declaration_keeps_every_argument():
    module = load(
        variable(
            "subnets",
            "type = list(object({ cidr = string, zone = optional(number, 1) }))",
            'default = [{ cidr = "10.0.0.0/8" }]',
            'description = "Where things run."',
            "nullable = false",
            "const = true",
            'deprecated = "Use networks."',
            rules=[("length(var.subnets) > 0", '"Give ${1}."')],
        )
    )

    subnets = module.variables["subnets"]
    assert str(subnets.type) == "list(object({ cidr = string, zone = optional(number) }))"
    assert data(subnets.default) == [{"cidr": "10.0.0.0/8", "zone": 1}]
    assert (subnets.description, subnets.deprecated) == ("Where things run.", "Use networks.")
    assert (subnets.nullable, subnets.const, subnets.sensitive, subnets.required) == (
        False,
        True,
        False,
        False,
    )
    assert (str(subnets.range), subnets.default_source.line) == ("main.tf:1", 3)
    [validation] = subnets.validations
    assert (validation.condition_text, validation.error_message_text) == (
        "length(var.subnets) > 0",
        '"Give ${1}."',
    )


def test_variables_keep_the_order_of_files_and_lines_whatever_they_read():
    module = load(
        {"b.tf": variable("last"), "a.tf": variable("z", rules=["var.z != var.last"]) + variable("a")}
    )

    assert list(module.variables) == ["z", "a", "last"]


@pytest.mark.parametrize("secret", ["sensitive", "ephemeral"])
def test_the_default_of_a_secret_is_concealed(secret):
    module = load(variable("x", 'default = "hunter2"', f"{secret} = true"))

    assert module.variables["x"].default.concealed
    assert "hunter2" not in repr(module.variables)


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("\nvariable x {", "syntax_error", 2),
        ("\nvariables x {}", "unexpected_block", 2),
        ("\nsize = 1", "unexpected_argument", 2),
        ("\nvariable {}", "invalid_block", 2),
        (variable("count"), "invalid_name", 1),
        (variable("x", "type = strng"), "invalid_type", 2),
        (variable("x", "type = number", 'default = "a"'), "invalid_default", 3),
        (variable("x", "nullable = false", "default = null"), "invalid_default", 3),
        (variable("x", "default = 1 / 0"), "invalid_value", 2),
        (variable("x", 'sensitive = "yes"'), "invalid_argument", 2),
        (variable("x", "validation {", "condition = var.x", "}"), "missing_argument", 2),
        (variable("x", rules=["true"]), "invalid_condition", 3),
        (variable("x", rules=["var.x == var.y"]), "undeclared_reference", 3),
        (variable("x", rules=["var.x == count.index"]), "invalid_reference", 3),
        (variable("x", rules=["var.x == local.a"]) + "locals { a = var.x }", "cycle", 1),
        (variable("x", rules=["var.x == local.a"]) + "locals { a = local.b }", "undeclared_reference", 8),
        (variable("x") + variable("x"), "duplicate_declaration", 3),
        ('resource "a" "b" {\ncount = 1\nfor_each = {}\n}', "invalid_argument", 3),
    ],
)
def test_a_fault_is_refused_with_its_place(text, code, line):
    assert str(find(refusal(text), code).range) == f"main.tf:{line}"


def test_the_faults_of_all_files_come_at_once_and_in_order():
    errors = refusal(
        {
            "a.tf": variable("x", "type = strng", "defualt = 1")
            + variable("y", "type = bool", "default = 2"),
            "b.tf": "locals {",
            "c.tf": 'output "o" {}',
        }
    )

    assert [(each.range.file, each.code, each.variable) for each in errors] == [
        ("a.tf", "invalid_type", "x"),
        ("a.tf", "unexpected_argument", "x"),
        ("a.tf", "invalid_default", "y"),
        ("b.tf", "syntax_error", None),
        ("c.tf", "missing_argument", None),
    ]
    assert [each.detail for each in errors[:2]] == ['Did you mean "string"?', 'Did you mean "default"?']


def test_what_a_broken_file_declares_is_not_called_missing():
    files = {
        "a.tf": 'variable "y" {',
        "b.tf": variable("x", rules=["var.x == var.y"]),
        "override.tf": variable("y"),
    }

    assert codes(refusal(files)) == {"syntax_error"}


@pytest.mark.parametrize("files", [{}, {"README.md": ""}, {"modules/a/main.tf": ""}, {".hidden.tf": ""}])
def test_a_bundle_without_configuration_is_refused(files):
    assert codes(refusal(files)) == {"no_configuration"}


@pytest.mark.parametrize(
    "arguments",
    [
        ("type = map(number)", 'default = { hunter2 = "hunter2" }'),
        ("default = hunter2",),
        ("default = { a = 1 }.hunter2",),
        ('default = hunter2("hunter2")',),
        ('type = object({ a = optional(map(number), { hunter2 = "hunter2" }) })',),
    ],
)
@pytest.mark.parametrize("marked_in", ["main.tf", "override.tf"])
def test_a_fault_in_a_sensitive_default_quotes_none_of_it(arguments, marked_in):
    files = {"main.tf": variable("x", *arguments), "override.tf": variable("x")}
    files[marked_in] = files[marked_in].replace("{\n", "{\nsensitive = true\n", 1)

    errors = refusal(files)

    assert errors[0].variable == "x"
    assert "hunter2" not in repr(errors)


def test_a_fault_that_no_validation_meets_is_only_a_warning():
    module = load(variable("x") + 'locals { a = local.absent }\noutput "o" {\nvalue = 1\nephemeral = true\n}')

    for code in ("undeclared_reference", "invalid_output"):
        assert find(module.diagnostics, code).severity is Severity.WARNING


def test_blocks_that_are_not_read_are_accepted():
    module = load("""
        terraform {
          required_providers { aws = { source = "hashicorp/aws", configuration_aliases = [aws.east] } }
        }
        provider "aws" { alias = "east" }
        data "aws_ami" "base" { provider = aws.east }
        ephemeral "random_password" "db" { length = 20 }
        action "aws_lambda_invoke" "warm" {
          config { function_name = "warm" }
        }
        module "a" {
          source    = "./a"
          providers = { aws = aws.east }
          peer      = module.b.id
        }
        module "b" {
          source = "./b"
          peer   = module.a.id
        }
        resource "aws_instance" "web" {
          ami = data.aws_ami.base.id
          dynamic "data" {
            for_each = [1]
            content {
              dynamic "disk" {
                for_each = data.value
                iterator = local
                content { size = local.value }
              }
            }
          }
          provisioner "local-exec" {
            when    = destroy
            command = self.id
          }
          lifecycle {
            ignore_changes = all
            action_trigger {
              events  = [after_create]
              actions = [action.aws_lambda_invoke.warm]
            }
          }
        }
        import {
          to = aws_instance.web
          id = "i-1"
        }
        check "up" {
          data "http" "home" { url = "/" }
          assert {
            condition     = data.http.home.status_code == 200
            error_message = "Down."
          }
        }
    """)

    assert [(each.code, each.address) for each in module.diagnostics] == [
        ("child_not_read", "module.a"),
        ("child_not_read", "module.b"),
    ]


def test_a_json_resource_may_hold_comments_repeated_blocks_and_dynamic_blocks():
    body = {
        "disk": {"//": "${ not a template"},
        "dynamic": {"tag": {"for_each": [1], "content": {"a": "${tag.key}"}}},
    }
    text = json.dumps({"resource": {"a": {"b": body}}}).replace('"disk"', '"disk": {}, "disk"')

    assert load({"main.tf.json": text}).diagnostics == ()


def test_a_module_keeps_only_the_arguments_that_an_ephemeral_value_can_reach():
    module = load(
        variable("token", "ephemeral = true")
        + "locals { header = var.token }\n"
        + 'resource "a" "b" {\nname = "plain"\nheader = local.header\ntoken_wo = var.token\n}\n'
        + 'resource "a" "c" { name = "plain" }'
    )

    [kept] = [node.definition for node in module.graph.nodes if isinstance(node.definition, Resource)]
    assert [argument.name for argument in kept.arguments] == ["header"]


def test_a_module_keeps_its_files_only_if_it_can_read_them():
    assert not load({"main.tf": "locals { a = 1 }", "a.txt": "a"}).files
    assert load({"main.tf": 'locals { a = core::file("a.txt") }', "a.txt": "a"}).files["a.txt"] == b"a"


def test_the_text_of_a_rule_can_be_shown_though_a_comment_in_it_is_not_utf8():
    module = load('variable "x" {\n' + rule("validation", "(var.x /* \udce9 */)") + "}")

    assert module.variables["x"].validations[0].condition_text == "(var.x /* \ufffd */)"


@pytest.mark.parametrize(
    ("limit", "text"),
    [
        ({"value_bytes": 10}, variable("x", 'default = "0123456789"')),
        ({"nesting": 3}, variable("x", "type = list(list(list(list(string))))")),
        ({"evaluation_steps": 100}, "# " + "long " * 200),
    ],
)
def test_a_passed_limit_is_named(limit, text):
    error = find(refusal(text, replace(DEFAULT_LIMITS, **limit)), "limit_exceeded")

    assert f"VARSTACK_MAX_{next(iter(limit)).upper()}" in error.detail
