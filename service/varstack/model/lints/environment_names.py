"""Recognising environments' names inside a string."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

_STAGES = {
    "prod": ("prd", "production"),
    "nonprod": ("non-prod", "nonproduction", "non-production"),
    "preprod": ("pre-prod", "preproduction", "pre-production"),
    "staging": ("stg", "stage"),
    "dev": ("development", "develop"),
    "test": ("tst", "testing"),
    "sandbox": ("sbox", "sbx"),
    "integration": ("int", "integ"),
    "uat": (),
    "qa": (),
}
_STAGE_OF = {word: stage for stage, aliases in _STAGES.items() for word in (stage, *aliases)}
# Names that mean something else in most strings.
_ORDINARY = frozenset({"default", "global", "main", "common", "shared", "base", "all"})
_WORD = re.compile(r"[a-z]+|\d+")
_LONGEST_NAME = 6


class Mentions(NamedTuple):
    """The environments' words in a string, and the string with `@` in place of each."""

    words: frozenset[str]
    template: str


class EnvironmentNames:
    """The words that stand for some environments: each one's name, and its stage in any usual spelling."""

    def __init__(self, environments: Iterable[str]) -> None:
        self._spellings = {_words(word): stage for word, stage in _STAGE_OF.items()}
        self._starts = {spelling[0] for spelling in self._spellings}
        self.mentions = cache(self._mentions)
        names = [name for name in environments if name.lower() not in _ORDINARY and len(name) > 1]
        self.own = {name: self._mentions(name).words for name in names}
        for name in names:
            word = self._spellings.setdefault(_words(name), name)
            self.own[name] |= {word}
        self._starts.update(_words(name)[0] for name in names)
        self.known = frozenset[str]().union(*self.own.values())

    def is_production(self, environment: str) -> bool:
        return "prod" in self.own.get(environment, ())

    def is_for_trials(self, environment: str) -> bool:
        return not self.own.get(environment, frozenset()).isdisjoint({"dev", "sandbox", "test"})

    def _mentions(self, text: str) -> Mentions:
        words, mentioned, template, at = _words(text), set(), [], 0
        while at < len(words):
            lengths = range(min(_LONGEST_NAME, len(words) - at), 0, -1) if words[at] in self._starts else ()
            length = next((size for size in lengths if words[at : at + size] in self._spellings), 0)
            if length:
                mentioned.add(self._spellings[words[at : at + length]])
            template.append("@" if length else words[at])
            at += length or 1
        return Mentions(frozenset(mentioned), " ".join(template))


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))
