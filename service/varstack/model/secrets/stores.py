"""A secret store, and which of its paths each environment may refer to."""

from dataclasses import dataclass, field

from varstack.model.names import matches

PATH_RULE = (
    'A path is names joined by "/". No name may be empty, end in a dot, or hold a backslash, '
    '"%", "?", "#", "*" or an unprintable character.'
)


@dataclass(frozen=True, slots=True)
class Allowance:
    """`paths` are prefixes of whole names: `prod` allows `prod/db`, but not `production/db`."""

    environments: tuple[str, ...]
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class StoreAuth:
    """A token, or an AppRole's two ids."""

    token: str | None = field(default=None, repr=False)
    role_id: str | None = None
    secret_id: str | None = field(default=None, repr=False)
    mount: str = "approle"


@dataclass(frozen=True, slots=True)
class SecretStore:
    kind: str
    url: str
    auth: StoreAuth
    mount: str = "secret"
    namespace: str | None = None
    ca_cert: str | None = None
    timeout_seconds: int = 5
    allow: tuple[Allowance, ...] = ()

    def allows(self, environment: str, path: str) -> bool:
        prefixes = [
            _names(prefix)
            for rule in self.allow
            if matches(rule.environments, environment)
            for prefix in rule.paths
        ]
        return is_plain_path(path) and any(path.split("/")[: len(prefix)] == prefix for prefix in prefixes)


def is_plain_path(path: str) -> bool:
    """Whether no server or proxy could read it as another path."""
    return (
        path.isprintable()
        and not set(path) & set("\\%?#*")
        and all(name and name[-1] != "." for name in path.split("/"))
    )


def is_prefix(prefix: str) -> bool:
    """A plain path, which may end in `/` or `/*`, or `*` for every path."""
    return prefix == "*" or is_plain_path("/".join(_names(prefix)))


def _names(prefix: str) -> list[str]:
    return [] if prefix == "*" else prefix.removesuffix("/*").removesuffix("/").split("/")
