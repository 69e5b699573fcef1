from dataclasses import replace

import pytest

from tests.support.resolving import codes, entry, find, flags, load, refusal, variable
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module import folder
from varstack.engine.resolution.inputs import Inputs, Options, Stored
from varstack.engine.resolution.node_evaluation import NodeEvaluator
from varstack.engine.resolution.resolver import resolve

SIZED = variable("size", "type = number", rules=[("var.size <= 10", '"${var.size} is too much."')])


def call(name, source, *arguments):
    return "\n".join([f'module "{name}" {{', f'source = "{source}"', *arguments, "}", ""])


@pytest.fixture
def evaluated(monkeypatch):
    """The call path of the module of each node that is evaluated, once for each instance."""
    paths, evaluate = [], NodeEvaluator.evaluate

    def noting(self, node, *others, **named):
        paths.append(".".join(node.module.path))
        return evaluate(self, node, *others, **named)

    monkeypatch.setattr(NodeEvaluator, "evaluate", noting)
    return paths


def test_a_child_that_many_roots_share_is_parsed_once(monkeypatch):
    parsed, read_folder = [], folder.read_folder
    monkeypatch.setattr(folder, "read_folder", lambda *given: parsed.append(given[0]) or read_folder(*given))
    shared = f"# Only this test has it.\n{SIZED}"

    roots = [
        load({"main.tf": call("a", f"./{place}", "size = 11"), f"{place}/main.tf": shared})
        for place in ("one", "other/place")
    ]

    assert len(parsed) == 1
    found = [
        find(resolve(root, Stored(), Inputs(), Options()).diagnostics, "validation_failed") for root in roots
    ]
    assert [each.range.file for each in found] == ["one/main.tf", "other/place/main.tf"]


def test_an_input_evaluates_again_only_the_instances_that_it_changes(evaluated):
    root = variable("sizes") + variable("other", "default = 1") + variable("unread", "default = 1")
    root += call("many", "./child", "for_each = var.sizes", "size = each.value")
    root += call("lone", "./child", "size = var.other")
    module = load({"main.tf": root, "child/main.tf": SIZED})
    sizes = {f"n{number}": number for number in range(10)}
    stored = Stored(normal=(entry("sizes", sizes),))
    baseline = resolve(module, stored, Inputs(), Options())

    def again(**values):
        evaluated.clear()
        return resolve(module, stored, Inputs(values=values), Options(), baseline)

    assert again(unread=2).valid and evaluated == []
    assert again(other=2).valid and evaluated == ["lone", "lone"]
    changed = again(sizes=sizes | {"n3": 11})
    assert [path for path in evaluated if path] == ["many", "many"]
    assert find(changed.diagnostics, "validation_failed").address == 'module.many["n3"].var.size'


def test_a_fetch_evaluates_a_child_only_as_far_as_a_rule_needs(evaluated):
    child = SIZED + 'locals {\n  broken = [][var.size]\n}\noutput "broken" {\n  value = local.broken\n}\n'
    module = load({"main.tf": call("a", "./child", "size = 1"), "child/main.tf": child})

    assert resolve(module, Stored(), Inputs(), Options()).valid
    assert evaluated.count("a") == 2
    assert not resolve(module, Stored(), Inputs(), Options(preview=True)).valid


@pytest.mark.parametrize("marking", ["sensitive = true", ""])
def test_no_message_about_a_child_quotes_a_secret_that_flowed_into_it(marking):
    root = variable("pin", "type = number", marking) + call("a", "./child", "size = var.pin")
    module = load({"main.tf": root, "child/main.tf": SIZED})
    stored = Stored(normal=(entry("pin", 4711, sensitive=not marking),))

    diagnostics = resolve(module, stored, Inputs(), Options(may_reveal=True)).diagnostics

    assert "withheld" in find(diagnostics, "validation_failed").detail
    assert "4711" not in repr(diagnostics)


def test_a_child_that_calls_itself_is_refused_with_the_limit():
    files = {"main.tf": call("a", "./child"), "child/main.tf": call("again", "../child")}

    found = find(refusal(files), "limit_exceeded")

    assert "without end" in found.summary and "VARSTACK_MAX_MODULE_DEPTH" in found.detail
    assert found.range.file == "child/main.tf"


def test_calls_that_double_at_each_level_are_refused_with_the_limit():
    files = {f"m{n}/main.tf": call("a", f"../m{n + 1}") + call("b", f"../m{n + 1}") for n in range(30)}

    found = refusal({**files, "main.tf": call("a", "./m0"), "m30/main.tf": ""})

    assert "VARSTACK_MAX_MODULE_CALLS" in find(found, "limit_exceeded").detail


def test_instances_that_multiply_are_refused_with_the_limit():
    files = {
        "main.tf": variable("n", "type = number") + call("a", "./child", "count = var.n"),
        "child/main.tf": call("b", "../leaf", "count = 200", "size = 1"),
        "leaf/main.tf": SIZED,
    }

    assert resolve(load(files), Stored(), flags("n=50"), Options()).valid
    found = find(resolve(load(files), Stored(), flags("n=51"), Options()).diagnostics, "limit_exceeded")
    assert found.is_error and "VARSTACK_MAX_MODULE_INSTANCES" in found.detail


def test_children_that_run_out_of_steps_are_left_unchecked_and_refuse_nothing():
    rule = "length([for a in range(100) : [for b in range(100) : a + b + var.size]]) > 0"
    files = {"main.tf": call("a", "./child", "size = 1"), "child/main.tf": variable("size", rules=[rule])}
    options = Options(limits=replace(DEFAULT_LIMITS, evaluation_steps=5000))

    resolution = resolve(load(files), Stored(), Inputs(), options)

    assert resolution.valid and "child_not_checked" in codes(resolution.diagnostics)


def test_an_output_that_is_asked_of_a_map_of_instances_makes_no_cycle_through_the_others():
    root = call("a", "./child", 'for_each = toset(["x"])', "size = try(module.a.fixed, 1)")
    child = SIZED + 'output "fixed" { value = 1 }\noutput "size" { value = var.size }\n'

    assert resolve(load({"main.tf": root, "child/main.tf": child}), Stored(), Inputs(), Options()).valid
