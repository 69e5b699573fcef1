"""The options of `varstack run`."""

from pathlib import Path
from typing import NamedTuple


class Choices(NamedTuple):
    environment: str | None
    module: str | None
    version: str | None
    revision: int | None
    local: bool
    always: bool
    root: Path | None
    dialect: str | None
    # Whose values count where the checkout's differ from the synced ones: "local", "synced", or neither.
    checkout: str = "compare"
