"""Laying out an environment's modules in waves, each to the right of those whose outputs it reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean

from varstack.operations.views.overview import Status

BOX_HEIGHT = 42
_LANE_HEIGHT = 4
_ROW_GAP = 8
_COLUMN_GAP = 130
_TOP = 26
_CHARACTER_WIDTH = 7.6
LONGEST_LABEL = 30


@dataclass(slots=True, eq=False)
class Box:
    """A module, or a lane in which its lines cross a wave. `elsewhere` is the ancestor that has it."""

    module: str
    wave: int
    elsewhere: str | None = None
    is_lane: bool = False
    outputs: set[str] = field(default_factory=set)
    sources: list["Box"] = field(default_factory=list)
    x: int = 0
    y: int = 0
    width: int = 0

    @property
    def height(self) -> int:
        return _LANE_HEIGHT if self.is_lane else BOX_HEIGHT

    @property
    def middle(self) -> int:
        return self.y + self.height // 2


@dataclass(frozen=True, slots=True)
class Drawing:
    """The boxes by wave. A module that no output connects to another is not among them."""

    waves: list[list[Box]]
    wave_of: dict[str, int]
    width: int
    height: int


def draw_waves(environment: str, statuses: Iterable[Status]) -> Drawing | None:
    """None if no module reads an output, or if they read each other in a circle, which is an error anyway."""
    readers = {status.module: status for status in statuses if status.producers}
    reads = {module: status.producers or {} for module, status in readers.items()}
    try:
        order = list(TopologicalSorter(reads).static_order())
    except CycleError:
        return None
    if not order:
        return None
    owners = {module: owner for producers in reads.values() for module, owner in producers.items()}
    boxes: dict[tuple[str, int], Box] = {}
    wave_of: dict[str, int] = {}
    for module in order:
        wave = wave_of[module] = max((wave_of[producer] + 1 for producer in reads.get(module, ())), default=0)
        owner = owners.get(module, environment)
        box = boxes[module, wave] = Box(module, wave, None if owner == environment else owner)
        for producer in reads.get(module, ()):
            boxes[producer, wave_of[producer]].outputs.update((readers[module].outputs or {})[producer])
            _connect(boxes, producer, range(wave_of[producer], wave), box)
    return _placed(boxes.values(), wave_of)


def _connect(boxes: dict[tuple[str, int], Box], producer: str, waves: range, reader: Box) -> None:
    """Lead a line from the producer to the reader. All of one producer's lines share a lane in each wave."""
    for before, wave in pairwise(waves):
        boxes.setdefault(
            (producer, wave), Box(producer, wave, is_lane=True, sources=[boxes[producer, before]])
        )
    reader.sources.append(boxes[producer, waves[-1]])


def _placed(boxes: Iterable[Box], wave_of: Mapping[str, int]) -> Drawing:
    """Each wave is sorted by where its lines come from, so that few of them cross."""
    waves: list[list[Box]] = [[] for _ in range(max(wave_of.values()) + 1)]
    for box in boxes:
        waves[box.wave].append(box)
    left = 2
    for wave in waves:
        wave.sort(key=lambda box: (_wanted_middle(box), box.module))
        longest = max(min(len(box.module), LONGEST_LABEL) for box in wave)
        width, top = max(120, round(longest * _CHARACTER_WIDTH) + 24), _TOP
        for box in wave:
            box.x, box.y, box.width = left, top, width
            top += box.height + _ROW_GAP
        left += width + _COLUMN_GAP
    height = max(wave[-1].y + wave[-1].height for wave in waves) + 2
    return Drawing(waves, dict(wave_of), left - _COLUMN_GAP + 2, height)


def _wanted_middle(box: Box) -> float:
    return fmean(source.middle for source in box.sources) if box.sources else 0
