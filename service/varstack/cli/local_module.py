"""A module's files in a local folder, less those that may hold secrets."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from varstack.cli.failures import CommandError, file_error
from varstack.cli.local_inputs import read_bytes, read_text
from varstack.engine.bundle.paths import is_dropped, is_metadata
from varstack.engine.limits import DEFAULT_LIMITS

_CONFIGURATION = (".tf", ".tf.json")
# A saved plan is a zip file that holds the variables' values and the state.
_ZIP, _PLAN_MEMBER = b"PK\x03\x04", b"tfplan"


class LocalModule(NamedTuple):
    """Files by POSIX path from `folder`, and the paths that were left behind (a folder once, as `.git/`)."""

    folder: Path
    files: dict[str, bytes]
    left_behind: list[str]

    def texts(self) -> dict[str, str]:
        """As the API's `module_files`, which can't carry what isn't text."""
        texts = {}
        for name, data in self.files.items():
            try:
                texts[name] = data.decode()
            except UnicodeDecodeError:
                if _is_configuration(name):
                    texts[name] = read_text(self.folder / name)
        return texts


def read_module(folder: Path) -> LocalModule:
    """Links to folders aren't followed. A link to a file is, unless that file would be left behind.

    Of the links that lead out of the folder, only those to Terraform's own files are followed.
    """
    module = LocalModule(folder, {}, [])
    try:
        if not any(_is_configuration(path.name) for path in folder.iterdir()):
            summary = f"{folder.resolve()} has no .tf or .tf.json file"
            raise CommandError("not_a_module", summary, "Give the folder of a root module.")
        size = 0
        for name in _walk(module, ""):
            size += (folder / name).stat().st_size
            if size > DEFAULT_LIMITS.unpacked_bytes or len(module.files) >= DEFAULT_LIMITS.archive_files:
                summary = f"{folder.resolve()} holds too much to be a module"
                raise CommandError("limit_exceeded", summary, "Give the module's own folder.")
            data = read_bytes(folder / name)
            if data.startswith(_ZIP) and data[30:].startswith(_PLAN_MEMBER):
                module.left_behind.append(name)
            else:
                module.files[name] = data
    except OSError as failure:
        raise file_error(failure.filename or folder, failure) from None
    return module


def _walk(module: LocalModule, prefix: str) -> Iterator[str]:
    for path in sorted((module.folder / prefix).iterdir()):
        name = prefix + path.name
        if is_metadata(name):
            continue
        if not path.is_dir():
            if _is_wanted(module.folder, name):
                yield name
            else:
                module.left_behind.append(name)
        elif path.is_symlink() or is_dropped(f"{name}/"):
            module.left_behind.append(f"{name}/")
        else:
            yield from _walk(module, f"{name}/")


def _is_wanted(folder: Path, name: str) -> bool:
    path = folder / name
    if is_dropped(name):
        return False
    if not path.is_file():
        # Terraform fails on a broken link among its own files, so reading it must fail here too.
        return _is_configuration(name) and not path.exists()
    if not path.is_symlink():
        return True
    target, top = Path(os.path.realpath(path)), folder.resolve()
    if target.is_relative_to(top):
        return not is_dropped(target.relative_to(top).as_posix())
    return _is_configuration(name) and not is_dropped(target.name)


def _is_configuration(name: str) -> bool:
    return name.endswith(_CONFIGURATION) and "/" not in name and not name.startswith(".")
