"""What the names of folders and files usually mean."""

import re

from varstack.model.names import MAX_NAME_LENGTH


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENVIRONMENTS = listed(
    "dev devel develop development test testing tst qa uat sit int integ integration stg stage staging"
    " preprod preproduction nonprod nonproduction prod prd production sandbox sbox sbx demo perf perftest"
    " preview review training acc acceptance dr aat ithc nft"
)
# These name a thing that is deployed as often as they name an environment.
_AMBIGUOUS = listed("review preview demo training integration sandbox perf dr acceptance")
_ENVIRONMENT_FOLDERS = listed("env envs environment environments stages workspaces")
_GENERIC = _ENVIRONMENT_FOLDERS | listed(
    "terraform tf tofu opentofu iac infra infrastructure src etc config configs conf configuration var vars"
    " variable variables tfvars values params parameters inputs settings workspace auto main live deploy"
    " deployments stacks components roots layers modules varfiles varfile"
)
_COMMON = listed("common global globals base default defaults all")
_EXAMPLES = listed("example examples sample samples template templates dist fixture fixtures testdata")
_REGION = re.compile(r"^[a-z]{2}(?:-gov)?-[a-z]+-?\d|east|west|north|south|central", re.IGNORECASE)


def tokens(name: str) -> list[str]:
    return re.findall(r"[^-_. ]+", name.lower())


def environment_in(name: str) -> str | None:
    """The last word of the name that is an environment's, such as `dev01`."""
    return next((word for word in reversed(tokens(name)) if word.rstrip("0123456789") in _ENVIRONMENTS), None)


def is_ambiguous(name: str) -> bool:
    return name.lower() in _AMBIGUOUS


def holds_environments(folder: str) -> bool:
    return folder.lower().lstrip("._") in _ENVIRONMENT_FOLDERS


def is_generic(name: str) -> bool:
    return _GENERIC.issuperset(tokens(name))


def is_common(name: str) -> bool:
    return "".join(tokens(particular(name))) in _COMMON


def is_example(name: str) -> bool:
    return not _EXAMPLES.isdisjoint(tokens(name))


def is_example_folder(name: str) -> bool:
    return name.lower().lstrip("._") in _EXAMPLES


def is_region(name: str) -> bool:
    return bool(_REGION.search(name))


def particular(name: str) -> str:
    """The name without the generic words at its ends, as `dev` of `dev_config`."""
    matches = [word for word in re.finditer(r"[^-_. ]+", name) if word[0].lower() not in _GENERIC]
    return name[matches[0].start() : matches[-1].end()] if matches else ""


def as_name(*parts: str) -> str:
    """A name that varstack takes, with room left for a number that tells it from another."""
    joined = re.sub(r"[^A-Za-z0-9._-]+", "-", "-".join(part.lstrip("._") for part in parts))
    return joined[8 - MAX_NAME_LENGTH :].strip("-_.") or "main"


def unused(name: str, taken: set[str]) -> str:
    """The name, with a number if it is taken. The result is added to `taken`."""
    free = next(
        candidate
        for n in range(1, len(taken) + 2)
        if (candidate := f"{name}-{n}" if n > 1 else name) not in taken
    )
    taken.add(free)
    return free
