import json

from tests.differential.terragrunt_trees import differences, ours, terragrunt, theirs
from tests.support.command_line import write_files
from tests.support.repositories import commit

_UNIT = (
    'unit "a" {\n source = "${get_repo_root()}/catalog/unit"\n path = "%s"\n values = { size = %s }\n %s\n}\n'
)
STACKS_AND_JSON = {
    "root.hcl": "inputs = { place = path_relative_to_include() }",
    "catalog/unit/main.tf": "",
    "catalog/unit/terragrunt.hcl": 'include { path = find_in_parent_folders("root.hcl") }\n'
    'inputs = { size = values.size, more = try(values.more, "none") }',
    "catalog/stack/terragrunt.stack.hcl": _UNIT % ("inner", "values.size * 2", ""),
    "prod/terragrunt.stack.hcl": "locals { size = 3 }\n"
    + _UNIT % ("web", "local.size", "")
    + _UNIT.replace('"a"', '"b"') % ("bare", 1, "no_dot_terragrunt_stack = true")
    + 'stack "s" {\n source = "../catalog/stack"\n path = "nested"\n values = { size = 4 }\n}',
    **{
        f"{name}/terragrunt.hcl.json": json.dumps(
            {
                "include": include,
                "locals": {"a": [1]},
                "terraform": {"source": "../m"},
                "inputs": {"a": "${local.a}"},
            }
        )
        for name, include in (("named", {"root": {"path": "../root.hcl"}}), ("bare", {"path": "../root.hcl"}))
    },
}


def test_generated_units_are_read_as_terragrunt_renders_them(tmp_path):
    assert differences(tmp_path.resolve(), units=12, seed=1) == {}


def test_stacks_and_json_are_read_as_terragrunt_renders_them(tmp_path):
    commit(top := write_files(tmp_path.resolve(), STACKS_AND_JSON))
    read = ours(top)
    terragrunt(top / "prod", "stack", "generate")
    assert (len(read), read) == (5, {path: theirs(top / path) for path in read})
