"""The steps and invariants of the stateful test. Each file in `features/` registers its own."""

import importlib
from pathlib import Path

SETUPS, STEPS, INVARIANTS, FINAL_CHECKS = [], {}, [], []


def setup(function):
    """Runs once, on a world that has its environments and modules."""
    SETUPS.append(function)
    return function


def step(weight):
    """Something that a user does. The weight says how often a round plays it."""

    def register(function):
        STEPS[function] = weight
        return function

    return register


def invariant(function):
    """Runs after each step that made a revision."""
    INVARIANTS.append(function)
    return function


def final_check(function):
    """Runs once at the end, for what costs too much to check at each step."""
    FINAL_CHECKS.append(function)
    return function


def load_features():
    for path in sorted((Path(__file__).parent / "features").glob("*.py")):
        importlib.import_module(f"tests.stateful.features.{path.stem}")
