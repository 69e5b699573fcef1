"""Functions that cut, join, trim and recase strings."""

import re
from collections.abc import Callable, Sequence

from varstack.engine.functions.graphemes import indexable_graphemes
from varstack.engine.functions.operands import whole_number
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import WHITESPACE, list_of_strings, of_strings, require_room
from varstack.engine.values.types import BOOL, NUMBER, STRING, ListType
from varstack.engine.values.value import Value, boolean, string, unknown

# Words end at white space and at ASCII other than letters, digits and the underscore.
_SEPARATORS = rf"\x00-/:-@\[-^`{{-\x7f{WHITESPACE}"
_WORD_START = re.compile(f"(?<![^{_SEPARATORS}])[^{_SEPARATORS}]")
_CHARACTERS_PER_STEP = 8
_COMPARISONS_PER_STEP = 1000

_TEXT = Parameter("str", STRING)


def _upper_letter(letter: str) -> str:
    """The letter in upper case.

    Terraform maps one letter to one letter, where Python would turn ß into SS.
    """
    return upper if len(upper := letter.upper()) == 1 else _title_letter(letter)


def _title_letter(letter: str) -> str:
    return title if len(title := letter.title()) == 1 else letter


def _lower_letter(letter: str) -> str:
    return letter.lower()[0]


def _recase(for_ascii: Callable[[str], str], for_letter: Callable[[str], str]) -> Function:
    def recase(call: Invocation, text: Value) -> Value:
        if text.text.isascii():
            return string(for_ascii(text.text))
        call.budget.charge_steps(len(text.text) // _CHARACTERS_PER_STEP)
        letters = set(text.text)
        call.budget.charge_steps(len(letters))
        return string(text.text.translate({ord(letter): for_letter(letter) for letter in letters}))

    return Function((_TEXT,), STRING, recase)


def _title(call: Invocation, text: Value) -> Value:
    call.budget.charge_steps(len(text.text) // 2)
    return string(_WORD_START.sub(lambda start: _title_letter(start[0]), text.text))


def _joined(clusters: Sequence[str]) -> Value:
    return string(clusters if isinstance(clusters, str) else "".join(clusters))


def _strrev(call: Invocation, text: Value) -> Value:
    return _joined(indexable_graphemes(text.text, call.budget)[::-1])


def _substr(call: Invocation, text: Value, offset: Value, length: Value) -> Value:
    start, count = whole_number(offset, 1), whole_number(length, 2)
    rest = indexable_graphemes(text.text, call.budget)[start:]
    # Counted from the end, a length of zero also means all the rest.
    to_the_end = count < 0 or (count == 0 and start < 0)
    return _joined(rest if to_the_end else rest[:count])


def _join(call: Invocation, separator: Value, *lists: Value) -> Value:
    if not lists:
        raise FunctionError("give at least one list after the separator")
    if not all(items.is_wholly_known for items in lists):
        return unknown(STRING)
    texts = []
    for position, items in enumerate(lists, start=1):
        for index, item in enumerate(items.elements):
            if item.is_null:
                raise FunctionError(f"element {index} is null; drop nulls with compact()", position)
            texts.append(item.text)
    require_room(call.budget, sum(map(len, texts)) + len(texts) * len(separator.text), separator.text, *texts)
    return string(separator.text.join(texts))


def _split(call: Invocation, separator: Value, text: Value) -> Value:
    call.budget.charge_steps(text.text.count(separator.text))
    return list_of_strings(text.text.split(separator.text) if separator.text else text.text, call.budget)


def _indent(call: Invocation, spaces: Value, text: Value) -> Value:
    width = whole_number(spaces, 0)
    if width < 0:
        raise FunctionError("it must not be negative", 0)
    breaks = text.text.count("\n")
    require_room(call.budget, len(text.text) + breaks * width, text.text)
    return string(text.text.replace("\n", "\n" + " " * width)) if breaks else text


def _trim(call: Invocation, text: Value, cutset: Value) -> Value:
    call.budget.charge_steps(len(cutset.text) // _CHARACTERS_PER_STEP)
    characters = "".join(set(cutset.text))
    call.budget.charge_steps(len(text.text) * len(characters) // _COMPARISONS_PER_STEP)
    return string(text.text.strip(characters))


def _startswith(_: Invocation, text: Value, prefix: Value) -> Value:
    if text.is_known:
        return boolean(text.text.startswith(prefix.text))
    known = text.refinement.prefix
    if len(known.encode()) < len(prefix.text.encode()):
        return unknown(BOOL)
    return boolean(known.startswith(prefix.text))


def _edit(edit: Callable[..., str], *names: str) -> Function:
    return of_strings(lambda _, *arguments: string(edit(*(argument.text for argument in arguments))), *names)


def _test(test: Callable[[str, str], bool]) -> Callable[..., Value]:
    return lambda _, text, part: boolean(test(text.text, part.text))


FUNCTIONS: FunctionTable = {
    "chomp": _edit(lambda text: text.rstrip("\r\n"), "str"),
    "endswith": of_strings(_test(str.endswith), "str", "suffix", returns=BOOL),
    "indent": Function((Parameter("spaces", NUMBER), Parameter("str", STRING)), STRING, _indent),
    "join": Function((Parameter("separator", STRING),), STRING, _join, Parameter("lists", ListType(STRING))),
    "lower": _recase(str.lower, _lower_letter),
    "split": of_strings(_split, "separator", "str", returns=ListType(STRING)),
    "startswith": Function(
        (Parameter("str", STRING, allow_unknown=True), Parameter("prefix", STRING)), BOOL, _startswith
    ),
    "strcontains": Function(
        (Parameter("str", STRING), Parameter("substr", STRING)),
        BOOL,
        _test(str.__contains__),
        never_null=False,
    ),
    "strrev": Function((_TEXT,), STRING, _strrev),
    "substr": Function((_TEXT, Parameter("offset", NUMBER), Parameter("length", NUMBER)), STRING, _substr),
    "title": of_strings(_title, "str"),
    "trim": of_strings(_trim, "str", "cutset"),
    "trimprefix": _edit(str.removeprefix, "str", "prefix"),
    "trimspace": _edit(lambda text: text.strip(WHITESPACE), "str"),
    "trimsuffix": _edit(str.removesuffix, "str", "suffix"),
    "upper": _recase(str.upper, _upper_letter),
}
