"""Generated Terragrunt trees, read by varstack and rendered by Terragrunt.

Run as `python -m tests.differential.terragrunt_trees UNITS [SEED]`.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.command_line import clean_environment, write_files
from tests.support.programs import require, require_terraform
from tests.support.repositories import commit
from varstack.cli.repository.discovery.var_files import list_files
from varstack.cli.repository.terragrunt.reading import UnitTree
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.values.json import plain_json

# A name keeps to one shape, since Terragrunt refuses a deep merge of a list with anything else.
_TEXTS = (
    *('"text"', '""', "1.50", "false", "null", '"$${a}<"', "local.own", "upper(local.later)"),
    *(
        "get_terragrunt_dir()",
        "get_original_terragrunt_dir()",
        "get_repo_root()",
        "get_path_from_repo_root()",
    ),
    *("get_path_to_repo_root()", 'find_in_parent_folders("env.hcl")', 'find_in_parent_folders("none", "no")'),
    *(
        'path_relative_to_include("root")',
        'path_relative_from_include("root")',
        'get_parent_terragrunt_dir("root")',
    ),
    *(
        "local.env.locals.name",
        "local.env.locals.here",
        "local.env.inputs.shared",
        'try(local.env.locals.none, "x")',
    ),
    *(
        'read_terragrunt_config("none.hcl", { a = 1 }).a',
        'file("note.txt")',
        'fileexists("note.txt")',
        "basename(get_terragrunt_dir())",
    ),
    *(
        'templatefile("note.txt", { a = 1 })',
        'filemd5("note.txt")',
        'join(",", get_terraform_commands_that_need_vars())',
    ),
    'jsondecode(read_tfvars_file("../all.tfvars")).size',
)


def _value(chance, shape, extra=(), depth=0):
    if shape == "list":
        return f"[{', '.join(_value(chance, 'text', extra) for _ in range(chance.randint(0, 2)))}]"
    return _object(chance, extra, depth + 1) if shape == "map" else chance.choice((*_TEXTS, *extra, *extra))


def _object(chance, extra=(), depth=0):
    names = ["text1", "text2", "text3", "list1", *(["map1", "map2"] if depth < 2 else [])]
    chosen = chance.sample(names, chance.randint(0, len(names)))
    return "{\n" + "".join(f"{name} = {_value(chance, name[:-1], extra, depth)}\n" for name in chosen) + "}"


def _file(chance, name, extra=()):
    inputs = chance.choice(["{0}", "merge({0}, {1})", "merge(local.env.inputs, {0})", "local.inputs"])
    return f"""locals {{
      later  = "${{local.own}}!"
      own    = "{name}"
      env    = read_terragrunt_config(find_in_parent_folders("env.hcl"))
      inputs = {{ text1 = local.later, list1 = [local.own] }}
    }}
    inputs = {inputs.format(_object(chance, extra), _object(chance, extra))}
    generate "{name}" {{
      path      = "{name}.txt"
      if_exists = "overwrite"
      contents  = "${{local.own}} of ${{basename(get_terragrunt_dir())}}"
    }}
    """


def generate(chance, units):
    files = {"modules/a/main.tf": "", "modules/b/main.tf": ""}
    for number in range(units):
        top, includes, extra = f"tree{number}", "", []
        for name in chance.sample(["root", "common"], 2) if chance.random() < 0.6 else ["root"]:
            strategy, expose = chance.choice(["shallow", "deep", "deep", "no_merge"]), chance.random() < 0.5
            includes += f'include "{name}" {{\npath = find_in_parent_folders("{name}.hcl")\n'
            includes += f'merge_strategy = "{strategy}"\nexpose = {json.dumps(expose)}\n}}\n'
            extra += [f"include.{name}.locals.later", f'try(include.{name}.inputs.text1, "none")'] * expose
            files[f"{top}/{name}.hcl"] = _file(chance, name) + 'terraform { source = "../../../modules/a" }'
        source = 'terraform { source = "${get_repo_root()}/modules//b" }' * chance.randint(0, 1)
        files |= {
            f"{top}/env/unit/terragrunt.hcl": includes + _file(chance, "unit", extra) + source,
            f"{top}/env/env.hcl": 'locals {\nname = "e"\nhere = get_terragrunt_dir()\n}\n'
            "inputs = { shared = 7 }",
            f"{top}/env/all.tfvars": "size = 3",
            f"{top}/env/unit/note.txt": "unit ${a}",
            f"{top}/note.txt": "top ${a}",
        }
    return files


def ours(top):
    tree = UnitTree(top, DEFAULT_LIMITS)
    tree.survey(list_files(top))
    assert not tree.obstacles, tree.obstacles
    return {
        path: {
            "inputs": {
                name: json.loads(plain_json(entry.value, DEFAULT_LIMITS))
                for name, entry in (read.config.inputs.entries if read.config.inputs else {}).items()
            },
            "source": read.config.source and read.config.source.text,
            "generate": {name: own.text for name, own in read.config.generated.items()},
        }
        for path, read in tree.units.items()
    }


def terragrunt(folder, *words):
    environ = clean_environment({"TG_TF_PATH": str(require_terraform()), "CHECKPOINT_DISABLE": "1"})
    ran = subprocess.run(
        [require("terragrunt"), *words], cwd=folder, env=environ, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def theirs(folder):
    rendered = json.loads(terragrunt(folder, "render", "--json"))
    return {
        "inputs": rendered.get("inputs") or {},
        "source": (rendered.get("terraform") or {}).get("source"),
        "generate": {name: own["contents"] for name, own in (rendered.get("generate") or {}).items()},
    }


def differences(top, units, seed):
    commit(write_files(top, generate(random.Random(seed), units)))
    read = ours(top)
    assert len(read) == units
    return {path: (own, other) for path, own in read.items() if own != (other := theirs(top / path))}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count, seed = int(sys.argv[1]), int((*sys.argv, 0)[2])
        differing = differences(Path(scratch).resolve(), count, seed)
    sys.stdout.writelines(
        f"{path}\n  ours   {own}\n  theirs {other}\n" for path, (own, other) in differing.items()
    )
    sys.stdout.write(f"{len(differing)} of {count} units differ.\n")
