"""Taking measurements in turns, and printing their ratios."""

import statistics
from dataclasses import dataclass

HEADING = "| Work | Database | varstack | Beside | Ratio (spread) | Target | Met |\n" + "| --- " * 7 + "|"


def in_turns(rounds, **contenders):
    """Each contender's figures. They alternate, so that a busy moment hits all of them alike."""
    figures = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            figures[name].append(measure())
    return figures


@dataclass(frozen=True)
class Target:
    least: float | None = None
    most: float | None = None

    def __str__(self):
        return f"{self.least:g} or more" if self.least else f"at most {self.most:g}" if self.most else "none"

    def verdict(self, figure):
        if not (self.least or self.most):
            return ""
        return "yes" if (self.least or figure) <= figure <= (self.most or figure) else "**no**"


@dataclass(frozen=True)
class Ratio:
    """The ratio of two medians. Its spread is that of the single rounds. `inverse` divides theirs by ours."""

    work: str
    unit: str
    ours: list[float]
    beside: str
    theirs: list[float]
    target: Target
    inverse: bool = False

    def cells(self):
        above, below = (self.theirs, self.ours) if self.inverse else (self.ours, self.theirs)
        ratio = statistics.median(above) / statistics.median(below)
        rounds = [one / other for one, other in zip(above, below, strict=True)]
        ours, theirs = (f"{_short(statistics.median(side))} {self.unit}" for side in (self.ours, self.theirs))
        spread = f"{_short(ratio)} ({_short(min(rounds))} to {_short(max(rounds))})"
        return [ours, f"{self.beside}: {theirs}", spread, str(self.target), self.target.verdict(ratio)]


@dataclass(frozen=True)
class Figure:
    """A median that has no peer."""

    work: str
    unit: str
    ours: list[float]
    target: Target

    def cells(self):
        median = statistics.median(self.ours)
        spread = f" ({_short(min(self.ours))} to {_short(max(self.ours))})" if len(self.ours) > 1 else ""
        return [
            f"{_short(median)} {self.unit}{spread}",
            "",
            "",
            str(self.target),
            self.target.verdict(median),
        ]


def row(result, database):
    return f"| {' | '.join([result.work, database, *result.cells()])} |"


def _short(number):
    if isinstance(number, int):
        return f"{number:,}"
    return f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"
