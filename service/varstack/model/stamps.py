"""Who made a change, and when."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Stamp:
    revision: int
    actor: str
    at: datetime
