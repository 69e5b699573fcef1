"""What a module's folder calls and which files it reads, with as little parsing as will tell."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from varstack.engine.budget import Budget
from varstack.engine.bundle.dialects import is_override
from varstack.engine.bundle.manifest import PathSpan
from varstack.engine.bundle.named_paths import NamedPaths
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import LimitError
from varstack.engine.syntax import tree
from varstack.engine.syntax.json_syntax import Reading, Schema, parse_json_body
from varstack.engine.syntax.parser import parse_body, parse_template

_CALLS = re.compile(rb'(?m)(?:^|\*/|\A\xef\xbb\xbf)[ \t]*module[ \t"/]|"module"\s*:')
_READS = re.compile(rb"\b(?:template)?file\w*\s*\(")
_CREDENTIAL_BLOCKS = ("provisioner", "connection")
_RESOURCE = Schema(
    2,
    {"lifecycle": Schema(open_ended=True), "provisioner": Schema(1, open_ended=True)}
    | {"connection": Schema(open_ended=True)},
    open_ended=True,
)
_JSON = Schema(
    blocks={"locals": Schema(), "resource": _RESOURCE, "data": _RESOURCE}
    | {"variable": Schema(1, readings={"default": Reading.LITERAL, "description": Reading.LITERAL})}
    | {kind: Schema(1, open_ended=True) for kind in ("module", "output", "check")},
    reading=Reading.LITERAL,
    open_ended=True,
)


@dataclass(frozen=True, slots=True)
class ChildCall:
    """A `module` block. `sources` are what its source may be, and `version` is its constraint if fixed."""

    name: str
    sources: tuple[PathSpan, ...]
    version: str | None


class Outline:
    """A folder's module calls and file reads.

    A file that can't be parsed has none: loading it gives the error.
    """

    def __init__(self, folder: str, files: Mapping[str, bytes], budget: Budget) -> None:
        self._files = {name: files[name] for name in sorted(files, key=is_override)}
        self._budget = budget
        self._blocks: dict[str, tuple[tree.Block, ...]] = {}
        self._paths = NamedPaths(folder, self.definition, budget)

    def calls(self) -> Iterator[ChildCall]:
        arguments: dict[str, dict[str, tree.Attribute]] = {}
        for block in self.blocks(_CALLS):
            if block.type == "module" and len(block.labels) == 1:
                arguments.setdefault(block.labels[0], {}).update(block.body.attributes)
        for name, given in arguments.items():
            if source := given.get("source"):
                version = given["version"].expression if "version" in given else None
                constraint = version.value if isinstance(version, tree.StringLiteral) else None
                yield ChildCall(name, tuple(self._paths.of(source.expression, {})), constraint)

    def reads(self) -> Iterator[tuple[str, PathSpan]]:
        """Each function that reads files, with the paths that it may be given.

        What a provider or a provisioner reads is mostly a credential, and no rule can rest on it.
        """
        for block in self.blocks(_READS):
            if block.type in ("variable", "locals", "output", "check", "module"):
                yield from self._reads_in(block.body)
            elif block.type in ("resource", "data", "ephemeral"):
                yield from self._resource_reads(block.body)

    def template_reads(self, name: str, data: bytes) -> list[tuple[str, PathSpan]]:
        with suppress(DiagnosticError):
            if _READS.search(data):
                template = parse_template(data.decode(errors="replace"), name, self._budget)
                return list(self._paths.reads(template, {}))
        return []

    def definition(self, root: str, name: str) -> tree.Expression | None:
        """The expression of a local, or with the root "var" the default of a variable."""
        if root not in ("local", "var"):
            return None
        self._budget.charge_steps(sum(map(len, self._files.values())) // 1024)
        label = rb'variable"?\W*' if root == "var" else rb"(?<![.\w])"
        attribute = None
        for block in self.blocks(re.compile(label + re.escape(name.encode()) + rb'"?\s*[={:]')):
            if root == "local" and block.type == "locals":
                attribute = block.body.attributes.get(name, attribute)
            elif root == "var" and block.type == "variable" and block.labels == (name,):
                attribute = block.body.attributes.get("default", attribute)
        return attribute.expression if attribute else None

    def blocks(self, sign: re.Pattern[bytes]) -> Iterator[tree.Block]:
        """The top-level blocks of the files in which the sign is found, overrides last."""
        for name, data in self._files.items():
            if sign.search(data):
                if name not in self._blocks:
                    self._blocks[name] = self._parse(name, data.decode(errors="surrogateescape"))
                yield from self._blocks[name]

    def _parse(self, name: str, text: str) -> tuple[tree.Block, ...]:
        try:
            if name.endswith(".json"):
                return parse_json_body(text, name, _JSON, self._budget).blocks
            return parse_body(text, name, self._budget).blocks
        except LimitError:
            raise
        except DiagnosticError:
            return ()

    def _reads_in(self, body: tree.Body) -> Iterator[tuple[str, PathSpan]]:
        for attribute in body.attributes.values():
            yield from self._paths.reads(attribute.expression, {})
        for block in body.blocks:
            yield from self._reads_in(block.body)

    def _resource_reads(self, body: tree.Body) -> Iterator[tuple[str, PathSpan]]:
        """No rule sees an ordinary argument's value, so that is no reason to search a folder."""
        for name, attribute in body.attributes.items():
            reads = self._paths.reads(attribute.expression, {})
            yield from (read for read in reads if name in ("count", "for_each") or read[1].suffix is None)
        for block in body.blocks:
            if block.type == "lifecycle":
                yield from self._reads_in(block.body)
            elif block.type not in _CREDENTIAL_BLOCKS:
                yield from (read for read in self._reads_in(block.body) if read[1].suffix is None)
