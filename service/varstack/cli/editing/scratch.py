"""The private folder that holds an edit until it is saved."""

import shutil
import tempfile
from pathlib import Path

import msgspec

from varstack.cli.failures import CommandError, file_error
from varstack.cli.private_files import open_private

_PREFIX = "varstack-edit-"
_NOTES = "varstack-edit.json"


class OpenedSet(msgspec.Struct):
    """What the file showed when it was made. `revision` is the set's, or None if there was no set."""

    environment: str
    set: str
    revision: int | None
    shown: dict[str, list[str]]
    raw_strings: list[str]


class ScratchFile:
    def __init__(self, file: Path, opened: OpenedSet) -> None:
        self.file, self.opened = file, opened

    @classmethod
    def create(cls, opened: OpenedSet, text: str) -> "ScratchFile":
        scratch = cls(Path(tempfile.mkdtemp(prefix=_PREFIX), f"{opened.set}.tfvars"), opened)
        with open_private(scratch.file) as file:
            file.write(text.encode())
        scratch.keep_notes()
        return scratch

    @classmethod
    def resume(cls, file: Path) -> "ScratchFile":
        try:
            return cls(file, msgspec.json.decode(file.with_name(_NOTES).read_bytes(), type=OpenedSet))
        except (OSError, msgspec.DecodeError):
            detail = "Give the path that `varstack edit` printed. For another file, use `varstack import`."
            raise CommandError("file_error", f"{file} is not an edit that was kept", detail) from None

    def read(self) -> bytes:
        try:
            return self.file.read_bytes()
        except OSError as failure:
            raise file_error(self.file, failure) from None

    def keep_notes(self) -> None:
        with open_private(self.file.with_name(_NOTES)) as file:
            file.write(msgspec.json.encode(self.opened))

    def discard(self) -> None:
        """Delete the folder, with the editor's backups.

        From a folder that isn't ours, delete just the two files.
        """
        if self.file.parent.name.startswith(_PREFIX):
            shutil.rmtree(self.file.parent)
        else:
            self.file.unlink()
            self.file.with_name(_NOTES).unlink()
