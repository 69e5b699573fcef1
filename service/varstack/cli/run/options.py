"""The options of `varstack run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class RunOptions(NamedTuple):
    """What the caller chose. A shim gets them as JSON."""

    environment: str | None
    module: str | None
    version: str | None
    revision: int | None
    local: bool
    always: bool
    root: Path | None
    dialect: str | None
    # How a workspace of HCP Terraform runs: "local" or "remote".
    execution: str | None = None
    # Whose values count where the checkout's differ from the synced ones: "local", "synced", or neither.
    checkout: str = "compare"
    # Under Terragrunt the working folder has files that no stored version has.
    has_generated_files: bool = False
    # The folder of Terragrunt's unit, from which varstack.toml is looked for.
    unit: str | None = None
    shadow: bool = False
    # Globs of the sensitive outputs whose values are sent.
    publish: Sequence[str] = ()
