"""The workspace that Terraform would use in a folder."""

import os
from collections.abc import Mapping
from pathlib import Path


def selected_workspace(folder: Path, environ: Mapping[str, str]) -> str:
    if named := environ.get("TF_WORKSPACE"):
        return os.fsencode(named).decode(errors="replace")
    try:
        selected = (folder / (environ.get("TF_DATA_DIR") or ".terraform") / "environment").read_bytes()
    except OSError:
        return "default"
    return selected.decode(errors="replace").strip() or "default"
