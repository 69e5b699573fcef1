"""The sets that hold the values of Terragrunt's units.

They serve checks, diffs and the audit. In a run, Terragrunt passes the values itself.
"""

_ENDING = ".terragrunt"


def unit_set(module: str) -> str:
    return f"{module}{_ENDING}"


def is_unit_set(name: str | None) -> bool:
    return bool(name and name.endswith(_ENDING))
