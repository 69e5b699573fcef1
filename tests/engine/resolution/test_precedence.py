import pytest

from tests.support.resolving import codes, data, entry, find, flags, run, value_of, variable
from varstack.engine.diagnostics import Severity, Source, SourceKind
from varstack.engine.resolution.inputs import HclContent, Inputs, RawContent, Var, VarFile

X = variable("x", 'default = "default"')
SIZE = variable("instance_type", "default = 1")


def test_the_stack_holds_all_eight_levels_highest_first():
    inputs = Inputs(
        env_vars={"TF_VAR_x": "env", "x": "ignored"},
        files={
            "a.auto.tfvars": '\nx = "auto"',
            "terraform.tfvars": 'x = "tfvars"',
            "p.json": '{"x": "named"}',
        },
        args=(VarFile("p.json"), Var("x=var")),
        values={"x": "values"},
    )

    resolution = run(
        X,
        entry("x", "parent", "parent"),
        entry("x", "child", "child"),
        inputs=inputs,
        fallback=[entry("x", "fallback", "fallback")],
        enforced=[entry("x", "enforced", "enforced")],
    )

    stack = [(data(each.value), each.source) for each in resolution.variables["x"].stack]
    assert stack == [
        ("enforced", Source(SourceKind.SET, "enforced", environment="prod")),
        ("values", Source(SourceKind.VALUES)),
        ("var", Source(SourceKind.VAR, argument=2)),
        ("named", Source(SourceKind.FILE, "p.json", line=1, argument=1)),
        ("child", Source(SourceKind.SET, "child", environment="prod")),
        ("parent", Source(SourceKind.SET, "parent", environment="prod")),
        ("auto", Source(SourceKind.FILE, "a.auto.tfvars", line=2)),
        ("tfvars", Source(SourceKind.FILE, "terraform.tfvars", line=1)),
        ("env", Source(SourceKind.ENV, "TF_VAR_x")),
        ("fallback", Source(SourceKind.SET, "fallback", environment="prod")),
        ("default", Source(SourceKind.DEFAULT, "main.tf", line=2)),
    ]
    assert (value_of(resolution), resolution.diagnostics) == ("enforced", ())


def test_only_a_variable_that_is_given_a_value_is_assigned():
    assert run(X + SIZE, entry("x", "default")).assigned == {"x"}


def test_a_losing_value_is_shown_converted_or_as_given_and_is_never_an_error():
    resolution = run(
        variable("x", "type = number"),
        entry("x", HclContent("a.b")),
        entry("x", "many"),
        entry("x", "2"),
        entry("x", 3),
    )

    _, converted, as_given, unreadable = (each.value for each in resolution.variables["x"].stack)
    assert (data(converted), data(as_given), unreadable.is_known) == (2, "many", False)
    assert resolution.diagnostics == ()


@pytest.mark.parametrize(
    ("declared", "content", "expected"),
    [
        ("type = any", HclContent("[1 + 1]"), [2]),
        ("type = any", RawContent("[1]"), [1]),
        ("type = string", RawContent("[1]"), "[1]"),
        ("", RawContent("[1]"), "[1]"),
        ("type = any", "${1}", "${1}"),
    ],
)
def test_an_entry_is_read_by_its_kind_and_the_declared_type(declared, content, expected):
    assert value_of(run(variable("x", declared), entry("x", content))) == expected


def test_a_stored_name_that_is_not_declared_is_unused_and_no_problem():
    ghost = entry("ghost", 1)

    resolution = run(X, ghost, inputs=Inputs(env_vars={"TF_VAR_other": "1"}))

    assert (resolution.unused, resolution.diagnostics) == ((ghost,), ())


@pytest.mark.parametrize(
    ("inputs", "severity"),
    [
        (flags("instance_typ=hunter2"), Severity.ERROR),
        (Inputs(values={"instance_typ": "hunter2"}), Severity.ERROR),
        (Inputs(files={"terraform.tfvars": 'instance_typ = "hunter2"'}), Severity.WARNING),
    ],
)
def test_an_undeclared_name_is_as_grave_as_its_source_makes_it_and_gets_a_suggestion(inputs, severity):
    found = find(run(SIZE, inputs=inputs).diagnostics, "undeclared")

    assert (found.severity, found.variable, found.full_detail) == (
        severity,
        "instance_typ",
        'Did you mean "instance_type"?',
    )
    assert "hunter2" not in repr(found)


def test_an_undeclared_name_is_told_with_the_modules_name_where_it_has_one():
    named, unnamed = (
        run(X, inputs=flags("y=1"), **given) for given in ({"module_name": "network 1.4.0"}, {})
    )

    assert find(named.diagnostics, "undeclared").summary == '"y" is not declared by network 1.4.0'
    assert find(unnamed.diagnostics, "undeclared").summary == '"y" is not declared by the module'


def test_a_flood_of_undeclared_names_is_summed_up_without_hiding_an_error():
    flood = "".join(f"name{number} = 1\n" for number in range(500))

    resolution = run(X, inputs=Inputs(files={"terraform.tfvars": flood}, args=(Var("ghost=1"),)))

    assert not resolution.valid
    assert resolution.diagnostics[-1].summary.startswith("401 more names")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("hunter2", "invalid_var"),
        ("x = hunter2", "invalid_var"),
        ("hunter2==", "undeclared"),
        ("a+hunter2=b", "undeclared"),
    ],
)
def test_a_var_that_may_be_a_pasted_secret_is_refused_by_its_position_alone(text, code):
    found = find(run(X, inputs=flags("x=1", text)).diagnostics, code)

    assert (found.is_error, found.source.argument) == (True, 2)
    assert "hunter2" not in repr(found)


def test_files_that_are_missing_broken_or_unread_are_all_reported():
    files = {"broken.tfvars": '\nx = "hunter2', "spare.tfvars": "x = 1"}

    diagnostics = run(
        X, inputs=Inputs(files=files, args=(VarFile("absent"), VarFile("broken.tfvars")))
    ).diagnostics

    assert codes(diagnostics) == {"missing_file", "syntax_error", "unread_file"}
    broken = find(diagnostics, "syntax_error")
    assert (str(broken.range), broken.source.argument) == ("broken.tfvars:2", 2)
    assert not find(diagnostics, "unread_file").is_error
    assert "hunter2" not in repr(diagnostics)
