"""Files that stand at the top of the repository and ship inside the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def shipped(name: str) -> Path:
    """Where `migrations`, `examples` or `openapi.yaml` is, installed or in a checkout."""
    installed = _PACKAGE / name
    return installed if installed.exists() else _PACKAGE.parents[1] / name
