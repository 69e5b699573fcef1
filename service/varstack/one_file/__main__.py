"""`python -m varstack.one_file FOLDER` writes the client and its checksum there."""

import sys
from pathlib import Path

from varstack.one_file.building import NAME, build, checksum_line

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
(folder / NAME).write_bytes(build())
(folder / NAME).chmod(0o755)
(folder / f"{NAME}.sha256").write_text(checksum_line())
print(folder / NAME)
