"""Running Lark's LALR tables over our tokens.

Lark's own loop makes several Python calls for each rule that it reduces, and every operand climbs ten
rules of precedence. This one takes a rule with a single part for that part, in one look-up.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import lark
from lark.grammar import Rule
from lark.parsers.lalr_analysis import Shift

from varstack.engine.syntax.tokens import END, Token

# Its one part is a list of one, not a thing to stand in its place.
_LIST_RULE = "arguments"


@dataclass(slots=True, repr=False)
class ParseNode:
    """A rule's name, over its nodes and tokens in the order that the rule gives."""

    type: str
    children: list[Any]


class UnexpectedTokenError(Exception):
    def __init__(self, token: Token, accepted: frozenset[str]) -> None:
        super().__init__()
        self.token = token
        self.accepted = accepted


class _Reduction(NamedTuple):
    """A rule's reduction.

    `label` is None for a repetition, which gives a list for the rule around it to splice in.
    """

    origin: str
    size: int
    label: str | None
    splices: bool
    passes_through: bool


class Tables:
    """What to do in each state on each symbol: go to a state, or reduce a rule. Threads may share them."""

    def __init__(self, parser: lark.Lark, start: str) -> None:
        configuration = parser.parse_interactive(start=start).parser_state.parse_conf
        reductions = {rule: _reduction(rule) for rule in parser.rules}
        self._first: int = configuration.start_state
        self._last: int = configuration.end_state
        self._states: dict[int, dict[str, Any]] = {
            state: {
                str(symbol): argument if action is Shift else reductions[argument]
                for symbol, (action, argument) in actions.items()
            }
            for state, actions in configuration.states.items()
        }

    def parse(self, tokens: Iterable[Token]) -> Any:
        """The node, or the lone token, for tokens that finish with END. Raises UnexpectedTokenError."""
        table, states = self._states, [self._first]
        values: list[Any] = []
        for token in tokens:
            symbol = token.type
            action = table[states[-1]].get(symbol)
            while type(action) is _Reduction:
                if action.passes_through:
                    state = states[-1] = table[states[-2]][action.origin]
                else:
                    kept = len(values) - action.size
                    values[kept:] = (_reduce(action, values[kept:]),)
                    state = table[states[kept]][action.origin]
                    states[kept + 1 :] = (state,)
                action = table[state].get(symbol)
            if action is None and not (symbol == END and states[-1] == self._last):
                raise UnexpectedTokenError(token, self._accepted(states))
            states.append(action)  # type: ignore[arg-type]
            values.append(token)
        return values[0]

    def _accepted(self, states: list[int]) -> frozenset[str]:
        candidates = {END, *filter(str.isupper, self._states[states[-1]])}
        return frozenset(symbol for symbol in candidates if self._accepts(states.copy(), symbol))

    def _accepts(self, states: list[int], symbol: str) -> bool:
        while isinstance(action := self._states[states[-1]].get(symbol), _Reduction):
            del states[len(states) - action.size :]
            states.append(self._states[states[-1]][action.origin])
        return action is not None or (symbol == END and states[-1] == self._last)


def _reduction(rule: Rule) -> _Reduction:
    origin = str(rule.origin.name)
    label = None if _is_repetition(origin) else str(rule.alias or origin)
    splices = any(_is_repetition(symbol.name) for symbol in rule.expansion)
    size = len(rule.expansion)
    return _Reduction(
        origin, size, label, splices, size == 1 and not splices and label not in (None, _LIST_RULE)
    )


def _is_repetition(name: str) -> bool:
    return name.startswith("__")


def _reduce(reduction: _Reduction, parts: list[Any]) -> ParseNode | list[Any]:
    children = parts
    if reduction.splices:
        # A repetition grows at its end, so taking over its list keeps the work linear.
        children = parts[0] if type(parts[0]) is list else parts[:1]
        for part in parts[1:]:
            if type(part) is list:
                children += part
            else:
                children.append(part)
    return children if reduction.label is None else ParseNode(reduction.label, children)
