"""Trees of modules from a seed. Each is built to plan, and a few of its parts are then spoilt.

All that a tree's root declares begins with the tree's name, so that many fit in one working directory.
"""

from dataclasses import dataclass, field
from random import Random

from tests.differential.trees.expressions import CONDITIONS, KINDS, LITERALS, SECRETS, TYPES, Writer


@dataclass(frozen=True)
class Tree:
    """`values` are the root's var file, an assignment by variable."""

    name: str
    files: dict[str, str]
    values: dict[str, str]

    @property
    def var_file(self):
        return "".join(f"{name} = {text}\n" for name, text in self.values.items())

    def __str__(self):
        texts = {**self.files, f"{self.name}.auto.tfvars": self.var_file}
        return "".join(f"# {path}\n{text}" for path, text in texts.items())


@dataclass
class _Interface:
    """Its variables' and outputs' kinds, by name."""

    folder: str
    variables: dict[str, str] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    outputs: dict[str, str] = field(default_factory=dict)


def generate(seed, count, start=0):
    """Tree number N of a seed is the same whatever the count."""
    return [_tree(f"t{number}", Random(f"{seed}/{number}")) for number in range(start, start + count)]


def _tree(name, random):
    oddness, secrecy = random.choice((0, 0.02, 0.08)), random.choice((0, 0, 0.15, 0.4))
    files, children = {}, []
    for number in range(random.choice((1, 1, 2, 2, 3))):
        child = _Module(Writer(random, oddness), secrecy, "", f"m{number}")
        files[f"{name}/m{number}/main.tf"] = child.write(children[-2:], "..")
        children.append(child.interface)
    root = _Module(Writer(random, oddness), secrecy, f"{name}_", "")
    return Tree(name, {f"{name}.tf": root.write(children[-2:], f"./{name}"), **files}, root.values)


def _block(header, *lines):
    return "\n".join(
        [f"{header} {{", *(f"  {part}" for line in lines if line for part in line.splitlines()), "}\n"]
    )


class _Module:
    """Writes one folder. Only the root has a `prefix`."""

    def __init__(self, writer, secrecy, prefix, folder):
        self.writer, self.random, self.chance = writer, writer.random, writer.chance
        self.secrecy, self.prefix = secrecy, prefix
        self.interface, self.values = _Interface(folder), {}
        self.wholes = []

    def write(self, children, base):
        random = self.random
        blocks = [self.variable(f"{self.prefix}v{number}") for number in range(random.randint(1, 3))]
        counts = (1, 1, 2, 2, 3) if self.prefix else (0, 1, 1, 2)
        calls = [random.choice(children) for _ in range(random.choice(counts) if children else 0)]
        for number, child in enumerate(calls):
            blocks += [self.local(f"{self.prefix}l{number}")] if self.chance(0.4) else []
            blocks.append(self.call(number, child, base, calls))
        blocks += [self.local(f"{self.prefix}last")] if self.chance(0.3) else []
        blocks += [self.output(f"{self.prefix}o{number}") for number in range(random.randint(1, 3))]
        if self.chance(0.05):
            blocks.append(_block(f'check "{self.prefix}c"', self.rule("assert", *self.any_name())))
        return "".join(blocks)

    def flag(self, name, share):
        return f"{name} = true" if self.chance(share) else ""

    def any_name(self):
        return self.random.choice(
            [(kind, each) for kind, names in self.writer.names.items() for each in names]
        )

    def rule(self, block, kind, subject):
        condition = self.writer.fill(self.random.choice(CONDITIONS[kind])).replace("@", subject)
        shown = f"${{jsonencode({subject})}}" if self.chance(0.4) else self.random.randrange(1000)
        return _block(block, f"condition = {condition}", f'error_message = "Not {shown}."')

    def variable(self, name):
        random, kind = self.random, self.random.choice(KINDS)
        secrecy = [self.flag("sensitive", self.secrecy / 2), self.flag("ephemeral", self.secrecy / 2)]
        nullable = self.chance(0.7)
        default = random.choice((*LITERALS[kind], *["null"] * (nullable and self.chance(0.2))))
        required = self.chance(0.5)
        lines = [
            f"type = {random.choice(TYPES[kind])}" if self.chance(0.8) else "",
            "" if required else f"default = {default}",
            "" if nullable else "nullable = false",
            'deprecated = "Old."' if not self.prefix and self.chance(0.04) else "",
            self.rule("validation", kind, f"var.{name}") if self.chance(0.05 if self.prefix else 0.3) else "",
        ]
        if self.prefix and (required or self.chance(0.5)):
            self.values[name] = (any(secrecy) and SECRETS.get(kind)) or random.choice(LITERALS[kind])
        self.interface.variables[name] = kind
        self.interface.required |= {name} if required else set()
        self.writer.names[kind] += [f"var.{name}"] * 2
        return _block(f'variable "{name}"', *lines, *secrecy)

    def local(self, name):
        kind = self.random.choice(KINDS)
        text = _block("locals", f"{name} = {self.writer.expression(kind, 2)}")
        self.writer.names[kind].append(f"local.{name}")
        return text

    def call(self, number, child, base, calls):
        name, writer = f"{self.prefix}c{number}", self.writer
        how = self.random.choice(("single", "single", "count", "set", "map"))
        repetition, inside = {
            "single": ("", {}),
            "count": (
                "count = " + self.random.choice(("@bool ? 1 : 0", "length(@list)", "2", "@number")),
                {"number": ("count.index",)},
            ),
            "set": ("for_each = toset(@list)", {"string": ("each.key", "each.value")}),
            "map": ("for_each = @map", {"string": ("each.key",), "number": ("each.value",)}),
        }[how]
        if self.chance(0.06):
            # Any call's output, even a later one's or its own, which may close a cycle.
            other = self.random.randrange(len(calls))
            output, kind = self.random.choice(list(calls[other].outputs.items()))
            inside = {**inside, kind: (f"try(module.{self.prefix}c{other}.{output}, {LITERALS[kind][1]})",)}
        arguments = [
            f"{variable} = {writer.with_names(**inside).expression(kind)}"
            for variable, kind in child.variables.items()
            if self.chance(0.998 if variable in child.required else 0.7)
        ]
        extra = [
            "extra = 1" if self.chance(0.002) else "",
            f"depends_on = [module.{self.prefix}c0]" if number and self.chance(0.1) else "",
            self.flag("ignore_nested_deprecations", 0.05),
        ]
        source = f'source = "{base}/{child.folder}"'
        text = _block(f'module "{name}"', source, writer.fill(repetition), *arguments, *extra)
        self.offer_outputs(f"module.{name}", how, child)
        return text

    def offer_outputs(self, call, how, child):
        names = self.writer.names
        self.wholes.append(call)
        for output, kind in child.outputs.items():
            fallback = self.random.choice(LITERALS[kind])
            if how == "single":
                names[kind] += [f"{call}.{output}", f"{call}.{output}", f'{call}["{output}"]']
                continue
            key = "0" if how == "count" else '"a"'
            names[kind] += [f"try({call}[{key}].{output}, {fallback})"] * 2
            names[kind] += [f"{call}[{key}].{output}"] * self.chance(0.2)
            every = f"{call}[*].{output}" if how == "count" else f"values({call})[*].{output}"
            self.wholes += [every, f"{{ for key, each in {call} : key => each.{output} }}"]
        if how != "single":
            names["number"].append(f"length({call})")

    def output(self, name):
        kind, in_child = self.random.choice(KINDS), not self.prefix
        whole = self.wholes and self.chance(0.15 if in_child else 0.5)
        value = self.writer.expression(kind, 2)
        if whole:
            value = self.random.choice(self.wholes)
            kind, value = ("object", f"{{ a = 1, c = {value} }}") if in_child else (kind, value)
        self.interface.outputs[name] = kind
        return _block(
            f'output "{name}"',
            f"value = {value}",
            f"type = {self.random.choice(TYPES[kind])}" if not whole and self.chance(0.3) else "",
            self.flag("sensitive", self.secrecy / 3 if in_child else 0.8 if self.secrecy else 0.3),
            self.flag("ephemeral", self.secrecy / 2 if in_child else 0),
            'deprecated = "Old."' if in_child and self.chance(0.04) else "",
            self.rule("precondition", *self.any_name()) if self.chance(0.12) else "",
        )
