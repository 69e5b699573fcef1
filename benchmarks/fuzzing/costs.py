"""Work that uses a whole budget, of as many kinds as are charged differently."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from benchmarks.fuzzing.shapes import numbered
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import DEFAULT_LIMITS, LimitError, Limits
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import Inputs, Options, Stored
from varstack.engine.resolution.resolver import resolve

Work = Callable[[], object]

_TRIAL_SHARE = 200
_RULE = 'validation {\ncondition = var.v# > 0\nerror_message = "x"\n}'

# A module's one file, by the number of its repeated parts.
_FILES: dict[str, Callable[[int], str]] = {
    "numbers.tf": lambda n: "locals {\na = [" + "1," * n + "]\n}",
    "operators.tf": lambda n: "locals {\na = 1" + "-1" * n + "\n}",
    "references.tf": lambda n: "locals {\nb = 1\na = [" + "local.b," * n + "]\n}",
    "wrong_references.tf": lambda n: "locals {\na = [" + "a," * n + "]\n}",
    "interpolations.tf": lambda n: 'locals {\na = "' + "${1}a" * n + '"\n}',
    "escapes.tf": lambda n: 'locals {\na = "' + "\\n$" * n + '"\n}',
    "dots.tf": lambda n: "locals {\na = 1" + ".1" * n + "\n}",
    "signs.tf": lambda n: "locals {\na = <<E\n" + "$" * n + "\nE\n}",
    "heredoc.tf": lambda n: "locals {\na = <<-E\n" + " a\n" * n + "E\n}",
    "lines.tf": lambda n: "/*" + "\n" * n + "*/",
    "locals.tf": lambda n: "locals {\n" + numbered("a#=1\n", n) + "}",
    "variables.tf": lambda n: numbered("variable v# {}\n", n),
    "rules.tf": lambda n: numbered(f"variable v# {{\n{_RULE}\n}}\n", n),
    "resources.tf": lambda n: numbered("resource a b# {}\n", n),
    "wrong_blocks.tf": lambda n: "b {}\n" * n,
    "default.tf": lambda n: "variable a {\ntype = set(any)\ndefault = [" + numbered("[#],", n) + "]\n}",
    "numbers.tf.json": lambda n: '{"locals": {"a": [' + "1," * n + "1]}}",
    "templates.tf.json": lambda n: '{"locals": {"a": [' + '"${1}",' * n + "1]}}",
    "variables.tf.json": lambda n: '{"variable": {' + numbered('"v#":{},', n) + '"z":{}}}',
    "escapes.tf.json": lambda n: '{"locals": {"a": "' + "\\n" * n + '"}}',
}

_OPERANDS = """
r = range(1000)
s = [for i in local.r : "n${i}"]
o = [for i in range(100) : { a = i, b = "x${i}", c = [i] }]
m = { for i in range(100) : "k${i}" => i }
json = jsonencode(local.o)
yaml = yamlencode(local.o)
template = "$${a} %%{ if a > 1 }b%%{ endif }"
"""
# Each is evaluated for `i` and `j` from 0 to 999, over and over.
_EXPRESSIONS = (
    "i",
    "i / 7 + j",
    '"${i / 7}x"',
    "{ a = i, b = [j] }",
    'i > j ? [i] : ["a", j]',
    "try(i.a, 1)",
    "can(tonumber(local.s[i]))",
    "local.o[*].c[0]",
    "local.o == local.o",
    "toset(local.o)",
    "tolist(local.o)",
    "distinct(local.s)",
    "sort(local.s)",
    "flatten(local.o[*].c)",
    "merge(local.m, local.m)",
    "contains(local.s, i)",
    "sum(local.r)",
    "range(i)",
    "setproduct(local.s, [1, 2])",
    "setunion(local.r, local.r)",
    "upper(local.s[i])",
    "length(local.json)",
    'format("%5.2f %q %v", i / 7, j, [i])',
    'formatlist("%s-%d", local.s, i)',
    'regex("n${i}|${j}|n", local.s[i])',
    'replace(local.json, "/[a-z]/", "$0")',
    "jsonencode(local.o)",
    "jsondecode(local.json)",
    "yamlencode(local.o)",
    "yamldecode(local.yaml)",
    'cidrsubnet("10.0.0.0/8", 10, i)',
    'formatdate("DD MMM YYYY", timeadd("2020-01-01T00:00:00Z", "${i}h"))',
    "pow(1.1, i / 7)",
    "sha512(local.json)",
    "base64gzip(local.json)",
    'uuidv5("dns", local.s[i])',
    "templatestring(local.template, { a = i })",
)


def _load(name: str, text: str, limits: Limits) -> None:
    """Raises LimitError, and no other refusal."""
    try:
        load_module({name: text.encode()}, limits)
    except LimitError:
        raise
    except DiagnosticError:
        return


def _largest_module(name: str) -> Work:
    """Just inside the limit, where no stage of loading is spared. Its size is found on a small budget."""
    make = _FILES[name]
    small = replace(DEFAULT_LIMITS, evaluation_steps=DEFAULT_LIMITS.evaluation_steps // _TRIAL_SHARE)
    fits = 0
    for bit in reversed(range(17)):
        with suppress(LimitError):
            _load(name, make(fits + 2**bit), small)
            fits += 2**bit
    return partial(_load, name, make(int(fits * _TRIAL_SHARE * 0.97)), DEFAULT_LIMITS)


def _endless_loop(expression: str) -> Work:
    loops = f"[for k in local.r : [for j in local.r : [for i in local.r : {expression}]]]"
    module = load_module({"main.tf": f"locals {{{_OPERANDS}a = {loops}\n}}".encode()}, DEFAULT_LIMITS)

    def work() -> None:
        found = resolve(module, Stored(), Inputs(), Options(preview=True)).diagnostics
        if [each.code for each in found] != ["limit_exceeded"]:
            raise DiagnosticError(*found)

    return work


COSTS: dict[str, Callable[[], Work]] = {name: partial(_largest_module, name) for name in _FILES} | {
    expression: partial(_endless_loop, expression) for expression in _EXPRESSIONS
}
"""Each prepares its work and gives it."""
