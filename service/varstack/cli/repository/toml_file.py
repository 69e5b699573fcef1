"""`varstack.toml` as TOML: finding it, reading it, and the line of a key. It loads no engine."""

import os
import re
import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from varstack.cli.api_types import DiagnosticView, Range
from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.engine.syntax.raw_text import CONFLICT, CONFLICT_ADVICE, conflict_line
from varstack.model.exact_json import Document
from varstack.model.names import with_prefix

FILENAME = "varstack.toml"
MOST_BYTES = 1024 * 1024
_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)\Z")
_HINTS = (
    (r"[“”„‘’]", "A smart quote stands on this line. Type a straight one."),
    (r"[\xa0\u200b\u202f\u3000\ufeff]", "This line has an invisible character, such as a no-break space."),
    (r"\r(?!$)", "Save the file with LF or CRLF line endings."),
    (r"^```", "Remove the Markdown fence around the text."),
    (r"\\", 'Separate folders with "/".'),
    (r"^\s*(?://|;)", 'A comment starts with "#".'),
    (r"=\s*(?:True|False|TRUE|FALSE)\b", "Write true and false in lower case."),
    (r"=\s*\[?\s*(?!true|false)[A-Za-z./*{][^\"']*$", "Text goes in quotes."),
)

Keys = Sequence[str | int]


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str
    data: Document

    def line_of(self, keys: Keys) -> int:
        """Where the key is set, or else the nearest key above it. tomllib keeps no places."""
        while keys and not _has(self.data, keys):
            keys = keys[:-1]
        lines = self.text.split("\n")
        whole = cache(partial(_whole_statements, lines))
        end = bisect_left(range(len(lines) + 1), True, key=lambda count: _has(whole(count)[1], keys))
        start = whole(end - 1)[0] if end else 0
        # In a value of several lines, the key's own line is the one that spells it.
        name = next((key for key in reversed(keys) if isinstance(key, str)), "")
        return next((at for at in range(start, end) if name in lines[at]), start) + 1

    def problem(self, keys: Keys, summary: str, detail: str = "") -> DiagnosticView:
        return _problem(self.path, self.line_of(keys), summary, detail)


def find_file(folder: Path) -> Path | None:
    """The `varstack.toml` in the folder, or in the nearest one above it within the git work tree."""
    for candidate in (start := folder.resolve(), *start.parents):
        if (candidate / FILENAME).is_file():
            return (folder if candidate == start else Path(os.path.relpath(candidate))) / FILENAME
        if (candidate / ".git").exists():
            break
    return None


def read_file(path: Path) -> TomlFile:
    data = read_bytes(path)
    if len(data) > MOST_BYTES:
        raise CommandError("limit_exceeded", f"{path} is too large", f"The limit is {MOST_BYTES:,} bytes.")
    try:
        text = data.decode("utf-8-sig")
        return TomlFile(path, text, tomllib.loads(text))
    except UnicodeDecodeError as failure:
        line = data.count(b"\n", 0, failure.start) + 1
        problem = _problem(path, line, "the file is not valid UTF-8", "Save it as UTF-8.")
    except tomllib.TOMLDecodeError as failure:
        if marked := conflict_line(text):
            raise invalid(path, [_problem(path, marked, CONFLICT, CONFLICT_ADVICE)]) from None
        lines, place = text.split("\n"), _PLACE.search(str(failure))
        line = int(place[1]) if place and place[1] else len(lines)
        hint = next((hint for sign, hint in _HINTS if re.search(sign, lines[line - 1])), "")
        problem = _problem(path, line, "this is not valid TOML", f"{_PLACE.sub('', str(failure))}. {hint}")
    except RecursionError:
        problem = _problem(path, 1, "the file is nested too deeply", "")
    raise invalid(path, [problem])


def invalid(path: Path, problems: list[DiagnosticView]) -> CommandError:
    return CommandError("invalid_config", f"{path} cannot be used as it is", "", problems)


def require_file(folder: Path) -> Path:
    if path := find_file(folder):
        return path
    summary = f"there is no {FILENAME} in {folder.resolve()} or above it"
    raise CommandError("missing_config", summary, "`varstack init` writes one.")


def module_folders(path: Path) -> dict[str, Path]:
    """Each module's folder by its name, whatever else is wrong with the file."""
    modules = read_file(path).data.get("modules")
    return {
        name: path.parent / table["path"]
        for name, table in (modules.items() if isinstance(modules, dict) else ())
        if isinstance(table, dict) and isinstance(table.get("path"), str) and "\0" not in table["path"]
    }


def module_at(folder: Path) -> str | None:
    """The module whose `path` is the folder. Raises CommandError if several have it."""
    if not (path := find_file(folder)):
        return None
    names = [name for name, own in module_folders(path).items() if own.resolve() == folder.resolve()]
    if len(names) > 1:
        summary = f"in {path}, this folder is the path of {' and '.join(names)}"
        raise CommandError("missing_module", summary, "Name one with -m.")
    return names[0] if names else None


def unit_at(folder: Path) -> tuple[str, str] | None:
    """The environment and the module that `[units]` gives the folder, whatever else is wrong there."""
    if not (path := find_file(folder)) or not isinstance(units := read_file(path).data.get("units"), dict):
        return None
    own = os.path.relpath(folder.resolve(), path.parent.resolve())
    for key, table in units.items():
        if os.path.normpath(key) == own and isinstance(table, dict):
            names = table.get("environment"), table.get("module")
            return (names[0], names[1]) if isinstance(names[0], str) and isinstance(names[1], str) else None
    return None


def line_range(file: str, line: int) -> Range:
    return {"file": file, "line": line, "column": 1, "end_line": line, "end_column": 1}


def _problem(path: Path, line: int, summary: str, detail: str) -> DiagnosticView:
    error = make_diagnostic("error", "invalid_config", summary, detail.strip())
    return error | {"range": line_range(path.as_posix(), line)}


def _whole_statements(lines: list[str], count: int) -> tuple[int, Document]:
    """The most lines, up to `count`, that are a document by themselves, and that document."""
    while True:
        try:
            return count, tomllib.loads("\n".join([*lines[:count], ""]))
        except tomllib.TOMLDecodeError:
            count -= 1


def _has(data: Any, keys: Keys) -> bool:
    try:
        for key in keys:
            data = data[key]
    except (LookupError, TypeError):
        return False
    return True


def service_name(kind: str, name: str) -> str:
    """The service's name for a module or a set, as the repository around the current folder calls it."""
    data = read_file(path).data if (path := find_file(Path())) else {}
    prefix, modules, rules = (data.get(key) for key in ("prefix", "modules", "values"))
    own = [*modules] if isinstance(modules, dict) else []
    if kind == "set" and isinstance(rules, list):
        own += (rule.get("set") for rule in rules if isinstance(rule, dict))
    return with_prefix(prefix, name) if isinstance(prefix, str) and name in own else name
