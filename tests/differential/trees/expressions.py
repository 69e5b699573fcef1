"""Expressions for generated modules. They are few and plain: it is the calls between them that are tried."""

import re
from dataclasses import dataclass, field
from random import Random

SECRET = "hunter2"
TYPES = {
    "string": ("string",),
    "number": ("number",),
    "bool": ("bool",),
    "list": ("list(string)", "list(any)", "set(string)"),
    "map": ("map(number)", "map(any)", "map(string)"),
    "object": (
        'object({ a = number, b = optional(string, "d") })',
        "object({ a = optional(number, 7), b = optional(string) })",
        "object({ a = any })",
    ),
}
KINDS = tuple(TYPES)
LITERALS = {
    "string": ('"a"', '"b"', '"3"', '""', '"abc"'),
    "number": ("0", "1", "2", "3", "1.5"),
    "bool": ("true", "false"),
    "list": ("[]", '["a"]', '["b", "a"]', '["a", "a", "c"]'),
    "map": ("{}", "{ a = 1 }", "{ a = 2, b = 3 }", '{ b = "1", c = "0" }'),
    "object": ("{ a = 1 }", '{ a = 3, b = "x" }', '{ a = "2", b = null }', "{ a = 0, c = true }"),
}
SECRETS = {
    "string": f'"{SECRET}"',
    "list": f'["{SECRET}"]',
    "map": f"{{ {SECRET} = 1 }}",
    "object": f'{{ a = 1, b = "{SECRET}", {SECRET} = 2 }}',
}
_RECIPES = {
    "string": (
        '"${@string}-${@number}"',
        "upper(@string)",
        'join(",", @list)',
        "jsonencode(@object)",
        "path.module",
    ),
    "number": (
        "@number + @number",
        "length(@list)",
        "length(@map)",
        "@object.a",
        'try(@map["a"], 0)',
        "@number / 3",
    ),
    "bool": (
        "@number > 1",
        '@string == "a"',
        'contains(@list, "a")',
        "issensitive(@any)",
        "@any == null",
        "can(@object.b)",
    ),
    "list": ("[@string, @string]", "keys(@map)", "[for each in @list : upper(each)]"),
    "map": (
        "{ a = @number, b = @number }",
        "merge(@map, { z = @number })",
        "{ for k in toset(@list) : k => 1 }",
    ),
    "object": ("{ a = @number, b = @string }", "{ a = @number }"),
}
_UNKNOWNS = {
    "string": "uuid()",
    "number": "length(uuid())",
    "bool": '(uuid() == "a")',
    "list": 'split("-", uuid())',
    "map": "{ a = length(uuid()) }",
    "object": "{ a = 1, b = uuid() }",
}
CONDITIONS = {
    "string": ('@ != ""', "length(@) < 4", "@ != @string"),
    "number": ("@ < 3", "@ >= 0", "@ <= @number + 2"),
    "bool": ("@ || @number > 0", "@ != null"),
    "list": ("length(@) < 3", '!contains(@, "c")'),
    "map": ("length(@) < 3", "alltrue([for each in values(@) : each < 3])"),
    "object": ("@.a < 3", "@.a != @number"),
}
_HOLE = re.compile(r"@([a-z]+)")


@dataclass
class Writer:
    """`names` are the references in scope, by kind. `oddness` is how often a part is spoilt."""

    random: Random
    oddness: float
    names: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in KINDS})

    def chance(self, share):
        return self.random.random() < share

    def with_names(self, **more):
        names = {kind: [*known, *more.get(kind, ()) * 3] for kind, known in self.names.items()}
        return Writer(self.random, self.oddness, names)

    def fill(self, recipe, depth=0):
        return _HOLE.sub(lambda hole: f"({self.expression(hole[1], depth)})", recipe)

    def expression(self, kind, depth=1):
        random = self.random
        kind = random.choice(KINDS) if kind == "any" or self.chance(self.oddness / 4) else kind
        if depth and self.chance(0.3):
            recipes = (*_RECIPES[kind], f"@bool ? @{kind} : @{kind}")
            text = self.fill(random.choice(recipes), depth - 1)
        elif self.names[kind] and self.chance(0.8):
            text = random.choice(self.names[kind])
        else:
            text = random.choice(LITERALS[kind])
        if not self.chance(self.oddness):
            return text
        odd = ("null", _UNKNOWNS[kind], _UNKNOWNS[kind], f"sensitive({text})", f"ephemeralasnull({text})")
        return random.choice(odd)
