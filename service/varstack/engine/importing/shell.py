"""The `TF_VAR_` assignments of a shell script, which is read and never run.

Other commands are passed over. An assignment counts only if it is sure to happen and to last.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from varstack.engine.importing.words import PREFIX, Found, OtherSetting, Setting, Word, read_word
from varstack.engine.syntax.cost import repeated
from varstack.engine.syntax.source import SourceText, syntax_error

_BLANKS = repeated(r"[ \t]+|\\\n|\\\Z")
_FILLER = re.compile(f"(?:{_BLANKS})?(?:#.*)?")
_OPERATOR = re.compile(r"&&|\|\||<<<|<<-?|[<>]&|&>|[\n;&|<>()]|\Z")
_ASSIGNMENT = re.compile(r"([\w-]+)=")
_MENTION = re.compile(rf"""["']?(?:\$[eE]nv:)?{PREFIX}""")

_EXPORTERS: tuple[list[str], ...] = (["export"], ["declare", "-x"], ["typeset", "-x"], ["readonly"], [])
_OPENERS = frozenset({"if", "for", "while", "until", "case", "select", "{"})
_CLOSERS = frozenset({"fi", "done", "esac", "}"})
_JOINERS = frozenset({"then", "else", "elif", "do", "!"})
_BINDERS = frozenset({"&&", "||", "|"})


@dataclass(slots=True, repr=False)
class _Command:
    """One simple command.

    `is_plain` unless it is conditional, piped, redirected, in the background or in a subshell.
    """

    is_plain: bool
    words: list[Word] = field(default_factory=list)


def read_shell(source: SourceText) -> Iterator[Found]:
    """Each setting, or what is wrong with it. Raises if the rest of the file cannot be read."""
    names: set[str] = set()
    for command in _Commands(source):
        operands = _operands(source, command)
        for word in command.words if operands is None else operands:
            assignment = _ASSIGNMENT.match(source.text, word.start)
            if not _MENTION.match(source.text, word.start):
                if assignment and operands is not None:
                    yield OtherSetting(assignment[1], word.start, word.end)
                continue
            where = source.range(word.start, word.end)
            if word.doubt and assignment:
                yield word.doubt.error(where)
            elif operands is not None and assignment:
                names.add(assignment[1])
                value = word.text[len(assignment[0]) :]
                yield Setting(assignment[1].removeprefix(PREFIX), value, word.start, word.end)
            elif (operands is None or word.text not in names) and command.words[0].text not in (
                "echo",
                "printf",
            ):
                yield syntax_error(
                    "only running the script would tell this variable's value",
                    "Set it as `export TF_VAR_name='value'`: on a line of its own, with no space around "
                    'the "=", and outside any condition, loop or function.',
                    where,
                )


def _operands(source: SourceText, command: _Command) -> list[Word] | None:
    """The assignments and exported names, if the command does nothing else and is sure to run."""
    if not command.is_plain:
        return None
    texts = [word.text for word in command.words[:2]]
    exporter = next(words for words in _EXPORTERS if texts[: len(words)] == words)
    operands = command.words[len(exporter) :]
    assigns = [bool(_ASSIGNMENT.match(source.text, word.start)) for word in operands]
    # After an assignment, a bare word is the rest of a value that lacks its quotes.
    return operands if all(assigns) or (exporter and not any(assigns)) else None


class _Commands:
    """Splits a script into simple commands, following how deep each is in compound ones."""

    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._position = 0
        self._blocks = 0
        self._parentheses = 0
        self._heredocs: list[str] = []

    def __iter__(self) -> Iterator[_Command]:
        command, operator = _Command(is_plain=True), "\n"
        while operator:
            self._skip_filler()
            match = _OPERATOR.match(self._source.text, self._position)
            if match is None:
                self._add(command, self._word())
                continue
            operator, self._position = match[0], match.end()
            if "<" in operator or ">" in operator:
                self._redirect(command, operator)
            elif command.words or operator != "\n":
                command.is_plain &= not (self._blocks or self._parentheses or operator in ("|", "&"))
                yield command
                self._parentheses = max(0, self._parentheses + (operator == "(") - (operator == ")"))
                command = _Command(is_plain=operator not in _BINDERS)
            if operator == "\n":
                self._skip_heredocs()

    def _skip_filler(self) -> None:
        if filler := _FILLER.match(self._source.text, self._position):
            self._position = filler.end()

    def _word(self) -> Word:
        word = read_word(self._source, self._position)
        self._position = word.end
        return word

    def _add(self, command: _Command, word: Word) -> None:
        is_first = not command.words or command.words[0].text == "function"
        if is_first and word.text in _OPENERS | _CLOSERS | _JOINERS:
            self._blocks = max(0, self._blocks + (word.text in _OPENERS) - (word.text in _CLOSERS))
        else:
            command.words.append(word)

    def _redirect(self, command: _Command, operator: str) -> None:
        command.is_plain = False
        if operator in ("<<", "<<-"):
            self._skip_filler()
            self._heredocs.append(self._word().text)

    def _skip_heredocs(self) -> None:
        text = self._source.text
        for marker in self._heredocs:
            start, line = self._position, None
            while line != marker:
                if self._position >= len(text):
                    where = self._source.range(start, start)
                    raise syntax_error("this here-document is never closed", "Add its closing line.", where)
                end = text.find("\n", self._position) + 1 or len(text)
                line, self._position = text[self._position : end].strip("\t\n"), end
        self._heredocs.clear()
