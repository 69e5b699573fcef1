"""Which root modules a file of values is for, by its path and by what they declare."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from varstack.cli.repository.discovery import words
from varstack.cli.repository.discovery.roots import Root
from varstack.cli.repository.discovery.var_files import TfvarsFile

_AUTOMATIC = re.compile(r"(?:(?:^|/)terraform|\.auto)\.tfvars(?:\.json)?\Z")
_ENOUGH = 0.5


@dataclass(frozen=True, slots=True)
class Match:
    """A file of values and its root modules.

    `folders` and `stem` are the rest of the file's path. Unless it `is_own` to a root, it is shared.
    """

    file: TfvarsFile
    roots: tuple[Root, ...]
    is_own: bool
    folders: tuple[str, ...]
    stem: str

    @property
    def is_automatic(self) -> bool:
        """Whether Terraform loads it unasked."""
        return self.file.folders == self.roots[0].parts and bool(_AUTOMATIC.search(self.file.path))


def match_file(file: TfvarsFile, roots: Sequence[Root]) -> Match | None:
    around = [root for root in roots if file.folders[: len(root.parts)] == root.parts]
    home = max(around, key=lambda root: len(root.parts), default=None)
    inside = (
        Match(file, (home,), True, file.folders[len(home.parts) :], _stem_in(file, home)) if home else None
    )
    if inside and inside.is_automatic:
        return inside
    named = _named(file, [root for root in roots if root not in around])
    if not (home and inside):
        return named or _of_environments_root(file, roots) or _shared(file, roots)
    share = home.share_of(file.names)
    beneath = [root for root in roots if root.parts[: len(home.parts)] == home.parts and root != home]
    if named:
        theirs = named.roots[0].share_of(file.names)
        if theirs > share or (named.roots[0] in beneath and (theirs or not share)):
            return named
    if any(root.share_of(file.names) > share and not root.is_doubtful for root in beneath):
        return _shared(file, roots)
    return inside


def is_left_over(match: Match, matches: Sequence[Match]) -> bool:
    """Whether it lies where others lie under their modules' names, and no root needs what it sets."""
    if match.is_own or not _is_particular(match.folders, match.stem):
        return False
    for root in match.roots:
        own = (other.file.names for other in matches if other.is_own and other.roots[0] == root)
        if (root.required & match.file.names).difference(*own):
            return False
    ours = match.file.folders
    for other in matches:
        if other.is_own and other.file.stem == match.file.stem and len(other.file.folders) == len(ours):
            differing = [pair for pair in zip(ours, other.file.folders, strict=True) if pair[0] != pair[1]]
            if len(differing) == 1 and differing[0][1] in other.roots[0].parts[-1:]:
                return _is_unexplained(differing[0][0])
    return False


def _named(file: TfvarsFile, roots: Sequence[Root]) -> Match | None:
    """The root whose folder's name is a folder of the file's path, or is in the file's own name."""
    candidates = []
    for root in roots:
        shared = shared_length(file.folders, root.parts)
        own = [part for part in root.parts[shared:] if not words.is_generic(part)] or root.parts[-1:]
        label = next((part for part in reversed(own) if words.environment_in(part) != part.lower()), "")
        folders, share = file.folders[shared:], root.share_of(file.names)
        spellings = {
            "-".join(words.tokens(part)) for part in own if words.environment_in(part) != part.lower()
        }
        rest = tuple(part for part in folders if "-".join(words.tokens(part)) not in spellings)
        in_folder = any(words.tokens(part) == words.tokens(label) for part in folders)
        stem = _without(file.stem, label)
        is_exact = in_folder or not stem
        if not label or not (in_folder or stem != file.stem) or (file.names and not share and not is_exact):
            continue
        # A root that is called "common" or "main" doesn't own every file of that name.
        if (words.is_common(label) or words.is_generic(label)) and share < 1:
            continue
        environments = {words.environment_in(part) for part in (*folders, file.stem)}
        agrees = all(
            part.lower() in environments for part in own if words.environment_in(part) == part.lower()
        )
        rank = (agrees, is_exact, len(label), len(folders) - len(rest), share, shared)
        candidates.append((rank, Match(file, (root,), True, rest, stem)))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _of_environments_root(file: TfvarsFile, roots: Sequence[Root]) -> Match | None:
    """Where each environment has a root of its own name, the file of that name is that root's."""
    namesakes = [root for root in roots if root.parts[-1:] == (file.stem,) and root.share_of(file.names)]
    if len(namesakes) != 1 or not words.environment_in(file.stem):
        return None
    return Match(file, (namesakes[0],), True, (), "")


def _stem_in(file: TfvarsFile, root: Root) -> str:
    """The stem of a file inside a root, without the root's name beside an environment's."""
    label = root.parts[-1] if root.parts else ""
    stem = _without(file.stem, label) if label and not words.environment_in(label) else file.stem
    return stem if words.environment_in(stem) else file.stem


def _without(stem: str, label: str) -> str:
    """The stem without the label at its start or end."""
    spelling = "[-_.]".join(map(re.escape, words.tokens(label)))
    return re.sub(rf"^{spelling}(?:[-_.]+|\Z)|[-_.]+{spelling}\Z", "", stem, count=1, flags=re.IGNORECASE)


def _shared(file: TfvarsFile, roots: Sequence[Root]) -> Match | None:
    """The roots nearest to the file that declare some of its names, if together they declare most."""
    for depth in reversed(range(len(file.folders) + 1)):
        near = [root for root in roots if root.parts[:depth] == file.folders[:depth]]
        takers = [root for root in near if root.share_of(file.names) or not file.names]
        takers = [root for root in takers if not root.is_doubtful] or takers
        declared = file.names & {name for root in takers for name in root.declared}
        if not takers or len(declared) < _ENOUGH * len(file.names):
            continue
        # What lies above the nearest roots may still name the environment.
        folders = (*filter(words.environment_in, file.folders[:depth]), *file.folders[depth:])
        is_particular = _is_particular(folders, file.stem)
        if is_particular:
            best = max(root.share_of(file.names) for root in takers)
            takers = [root for root in takers if root.share_of(file.names) > best / 2] or takers
        is_own = len(takers) == 1 and len(near) > 1 and is_particular
        return Match(file, tuple(takers), is_own, folders, file.stem)
    return None


def _is_particular(folders: Sequence[str], stem: str) -> bool:
    """Whether the path names something beside an environment, which may be a module by another name."""
    parts = (*folders, stem)
    return (
        any(map(words.environment_in, parts))
        and any(map(_is_unexplained, parts))
        and not words.is_common(stem)
    )


def _is_unexplained(part: str) -> bool:
    known = (words.environment_in, words.is_generic, words.is_common, words.is_region)
    return part != "shared" and not any(tells(part) for tells in known)


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = list(zip(one, other, strict=False))
    return next((at for at, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))
