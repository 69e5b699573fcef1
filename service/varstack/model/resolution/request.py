"""What a caller asks to have resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.resolution.inputs import NO_INPUTS, EphemeralMode, Inputs
from varstack.model.repositories.checkout import Checkout
from varstack.model.resolution.tfvars import TfvarsFormat


@dataclass(frozen=True, slots=True)
class ResolveRequest:
    """What to resolve. `module_files` stand in for an uploaded version, with its root at `module_path`.

    `dialect` and `workspace`, if given, beat the version's and the environment's.
    `checkout` has the files of values that the caller's repository holds.
    """

    environment: str | None = None
    module: str | None = None
    version: str | None = None
    revision: int | None = None
    at: datetime | None = None
    ephemeral: EphemeralMode = EphemeralMode.OMIT
    defaults: bool = False
    format: TfvarsFormat = TfvarsFormat.JSON
    inputs: Inputs = NO_INPUTS
    module_files: Mapping[str, bytes] | None = field(default=None, repr=False)
    module_path: str = ""
    dialect: Dialect | None = None
    workspace: str | None = None
    children: bool = True
    checkout: Checkout | None = None
    validations: bool = True
