"""Work that a real process does once, but that the suite would repeat for each test."""

import functools
import gc
import os
import sys

from werkzeug.routing import Rule


def keep_bytecode():
    """Without it, each of the hundreds of processes that the tests start compiles varstack anew."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


def compile_url_builders_lazily():
    """Werkzeug compiles two functions for each route of each app, and a test calls hardly any of them."""
    compile_builder = Rule._compile_builder

    def compile_when_called(rule, append_unknown=True):
        builder = functools.cache(lambda: compile_builder(rule, append_unknown))
        return lambda *arguments, **values: builder()(*arguments, **values)

    Rule._compile_builder = compile_when_called


def freeze_loaded_objects():
    """The collector need not walk the modules and the collected tests again."""
    gc.collect()
    gc.freeze()
