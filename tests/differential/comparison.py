"""Running cases through Terraform and through the engine, and counting what came of it."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from tests.differential import subject
from tests.differential.cases import ACCEPTED, Case, Node, Outcome
from tests.differential.oracle import CRASHED
from tests.differential.shrinking import shrink

_BATCH = 400
_REPEATS = 40
_CALL = re.compile(r"\b([a-z0-9]+)\(")


@dataclass(frozen=True)
class Trial:
    case: Case
    terraform: Outcome
    engine: Outcome

    @property
    def disagrees(self):
        """Where Terraform crashes it has no answer, and any but an exception will do."""
        if self.terraform == CRASHED:
            return self.engine.verdict.startswith("raised")
        return self.terraform != self.engine

    def __str__(self):
        return f"{self.case}\n  terraform: {self.terraform}\n  engine:    {self.engine}"


@dataclass
class RequestMetrics:
    """`calls` counts, for each function, the accepted cases that call it.

    In the `unsteady` cases Terraform has more than one answer, and the engine's is one of them.
    """

    verdicts: Counter = field(default_factory=Counter)
    calls: Counter = field(default_factory=Counter)
    disagreements: list[Trial] = field(default_factory=list)
    unsteady: list[Trial] = field(default_factory=list)


def trials(oracle, cases):
    for start in range(0, len(cases), _BATCH):
        batch = cases[start : start + _BATCH]
        for case, expected in zip(batch, oracle.outcomes(batch), strict=True):
            yield Trial(case, expected, subject.outcome(case))


def compare(oracle, cases):
    tally = RequestMetrics()
    for trial in trials(oracle, cases):
        tally.verdicts[trial.terraform.verdict] += 1
        if trial.terraform.verdict == ACCEPTED:
            tally.calls.update(set(_CALL.findall(str(trial.case.value))))
        if trial.disagrees:
            (tally.unsteady if _sometimes_agrees(oracle, trial) else tally.disagreements).append(trial)
    return tally


def _sometimes_agrees(oracle, trial):
    """Terraform walks an object's attributes in a random order, and a few of its answers depend on that."""
    copies = [replace(trial.case, value=Node((trial.case.value, " " * n))) for n in range(_REPEATS)]
    return trial.engine in oracle.outcomes(copies)


def shrunk(oracle, trial):
    """The shortest disagreement that can be found inside the trial's."""
    smallest = shrink(trial.case, lambda cases: [t.case for t in trials(oracle, cases) if t.disagrees])
    return next(trials(oracle, [smallest]))
