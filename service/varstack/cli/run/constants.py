"""The `const` variables, which Terraform needs as early as `init`, to find child modules."""

import re
from pathlib import Path

_MENTION = re.compile(rb"\bconst\b")


def constants_in(folder: Path) -> list[str]:
    """Empty if the module can't be read: Terraform will say why."""
    try:
        paths = [path for path in folder.iterdir() if path.name.endswith((".tf", ".tf.json"))]
        files = {path.name: path.read_bytes() for path in paths if path.is_file()}
    except OSError:
        return []
    if not any(map(_MENTION.search, files.values())):
        return []
    # Imported here, because the parser is slow to load and few modules have the word at all.
    from varstack.engine.diagnostics import DiagnosticError
    from varstack.engine.limits import DEFAULT_LIMITS
    from varstack.engine.module.loading import load_module

    try:
        declared = load_module(files, DEFAULT_LIMITS).variables
    except DiagnosticError:
        return []
    return [name for name, declaration in declared.items() if declaration.const]
