import re2

from varstack.engine.budget import Budget
from varstack.engine.functions.patterns import ModulePatterns, PatternCache

LITERAL = "^[a-z]+$"


def compiled(source, cache, budget=None):
    return cache.get(source, budget or Budget(), for_ascii=True)


def test_one_evaluation_compiles_a_pattern_once():
    cache = PatternCache()
    assert compiled("a+", cache) is compiled("a+", cache)


def test_a_module_keeps_only_the_patterns_that_it_spells():
    module = ModulePatterns([LITERAL])
    assert compiled(LITERAL, PatternCache(module)) is compiled(LITERAL, PatternCache(module))
    assert compiled("supplied", PatternCache(module)) is not compiled("supplied", PatternCache(module))


def test_the_library_keeps_no_pattern():
    program = compiled("supplied", PatternCache()).program
    assert re2.compile(program.pattern, program.options) is not program


def test_a_kept_pattern_costs_what_a_new_one_does():
    module, cold, warm = ModulePatterns([LITERAL]), Budget(), Budget()
    compiled(LITERAL, PatternCache(module), cold)
    compiled(LITERAL, PatternCache(module), warm)
    assert cold.steps_left == warm.steps_left < Budget().steps_left


def test_a_module_forgets_old_patterns_once_it_holds_many():
    sources = [f"a{number}" for number in range(300)]
    module = ModulePatterns(sources)
    first, *_ = [compiled(source, PatternCache(module)) for source in sources]
    assert compiled(sources[0], PatternCache(module)) is not first
