"""Loading a module from text, and resolving it, in a test."""

import json
from decimal import Decimal

import pytest

from varstack.engine.diagnostics import DiagnosticError, Source, SourceKind
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import Assignment, Content, Inputs, JsonContent, Options, Stored, Var
from varstack.engine.resolution.resolver import resolve
from varstack.engine.values.json import encode_json


def load(files, limits=DEFAULT_LIMITS):
    """From the text of main.tf, or from texts by path."""
    files = {"main.tf": files} if isinstance(files, str) else files
    return load_module({path: text.encode(errors="surrogateescape") for path, text in files.items()}, limits)


def refusal(files, limits=DEFAULT_LIMITS):
    """The diagnostics of a module that must be refused."""
    with pytest.raises(DiagnosticError) as caught:
        load(files, limits)
    return caught.value.diagnostics


def variable(name, *arguments, rules=()):
    """A variable block with each argument on its own line. A rule is a condition, or one with its message."""
    blocks = [rule("validation", *((each,) if isinstance(each, str) else each)) for each in rules]
    return "\n".join([f'variable "{name}" {{', *arguments, *blocks, "}", ""])


def rule(kind, condition, message='"It is wrong."'):
    return f"{kind} {{\ncondition = {condition}\nerror_message = {message}\n}}\n"


def entry(name, content, origin="main", **flags):
    """What the set named `origin` stores. Anything but a Content is taken for JSON data."""
    content = content if isinstance(content, Content) else JsonContent(content)
    return Assignment(name, content, Source(SourceKind.SET, origin, environment="prod"), **flags)


def flags(*texts):
    """Inputs of `-var` arguments."""
    return Inputs(args=tuple(map(Var, texts)))


def run(files, *normal, inputs=None, fallback=(), enforced=(), **options):
    stored = Stored(tuple(fallback), normal, tuple(enforced))
    return resolve(load(files), stored, inputs or Inputs(), Options(**options))


def data(value):
    return json.loads(encode_json(value), parse_float=Decimal)


def value_of(resolution, name="x"):
    return data(resolution.variables[name].value)


def find(diagnostics, code):
    """The first diagnostic with the code, which must be there."""
    found = [each for each in diagnostics if each.code == code]
    assert found, (code, diagnostics)
    return found[0]


def codes(diagnostics):
    return {each.code for each in diagnostics}
