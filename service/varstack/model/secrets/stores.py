"""A secret store, and which of its paths each environment may refer to."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from varstack.model.names import matches
from varstack.model.sets.entries import SecretRef

SECRET_STORE_KIND = "secret_store"
PATH_RULE = (
    'A path is names joined by "/". No name may be empty, end in a dot, or hold a backslash, '
    '"%", "?", "#", "*" or an unprintable character.'
)


class StoreKind(StrEnum):
    VAULT = "vault-kv2"
    SECRETS_MANAGER = "aws-secrets-manager"
    PARAMETER_STORE = "aws-ssm"


# With no ":", a name can be neither an ARN nor a parameter's name with a version.
_AWS_NAMES = {
    StoreKind.SECRETS_MANAGER: re.compile(r"[A-Za-z0-9/_+=.@-]{1,512}"),
    StoreKind.PARAMETER_STORE: re.compile(r"[A-Za-z0-9/_.-]{1,2048}"),
}


@dataclass(frozen=True, slots=True)
class Allowance:
    """The paths that some environments may refer to. `prod` allows `prod/db`, but not `production/db`."""

    environments: tuple[str, ...]
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class StoreAuth:
    """A store's credentials: for Vault a token or an AppRole, for AWS a role, two keys or nothing."""

    token: str | None = field(default=None, repr=False)
    role_id: str | None = None
    secret_id: str | None = field(default=None, repr=False)
    mount: str = "approle"
    role_arn: str | None = None
    access_key_id: str | None = None
    secret_access_key: str | None = field(default=None, repr=False)

    @property
    def is_for_vault(self) -> bool:
        return bool(self.token or self.role_id)


@dataclass(frozen=True, slots=True, kw_only=True)
class SecretStore:
    """A store's settings. From `url` to `ca_cert` are Vault's; `region` and `endpoint_url` are AWS's."""

    kind: StoreKind
    auth: StoreAuth
    url: str = ""
    mount: str = "secret"
    namespace: str | None = None
    ca_cert: str | None = None
    region: str = ""
    endpoint_url: str | None = None
    timeout_seconds: int = 5
    allow: tuple[Allowance, ...] = ()

    @property
    def destination(self) -> tuple[bool, str | None]:
        """Where its credentials are sent."""
        return self.kind is StoreKind.VAULT, self.url or self.endpoint_url

    @property
    def location(self) -> tuple[str | None, ...]:
        """The settings that decide which secret a path leads to."""
        place = (self.url, self.mount, self.namespace, self.region, self.endpoint_url)
        return self.kind, *place, self.auth.role_arn

    def name_of(self, path: str) -> str:
        """The path as the store spells it. A nested parameter starts with a slash, which may be left out."""
        is_nested = self.kind is StoreKind.PARAMETER_STORE and "/" in path
        return f"/{path.removeprefix('/')}" if is_nested else path

    def is_name(self, path: str) -> bool:
        if self.kind is StoreKind.VAULT:
            return is_plain_path(path)
        return is_secret_path(path) and bool(_AWS_NAMES[self.kind].fullmatch(path))

    def allows(self, environment: str, path: str) -> bool:
        prefixes = [
            self._names(prefix)
            for rule in self.allow
            if matches(rule.environments, environment)
            for prefix in rule.paths
        ]
        return self.is_name(path) and any(self._names(path)[: len(prefix)] == prefix for prefix in prefixes)

    def validation_error(self, reference: SecretRef) -> str | None:
        """Why this kind of store can't take the reference, as the end of a sentence about it."""
        version = reference.version
        if self.kind is StoreKind.SECRETS_MANAGER and isinstance(version, int):
            return "has a number as its version, but Secrets Manager takes a version's id or staging label"
        if self.kind is not StoreKind.VAULT:
            return None
        if reference.key is None:
            return "needs a key, since a secret in Vault is a map; write it as STORE:PATH#KEY"
        if reference.path.startswith("/"):
            return "has a path that starts with a slash, but in Vault it is one beneath the mount"
        return "has text as its version, but Vault numbers them" if isinstance(version, str) else None

    def _names(self, prefix: str) -> list[str]:
        """In Secrets Manager, `/prod` and `prod` are two names."""
        return _names(prefix.removeprefix("/") if self.kind is StoreKind.PARAMETER_STORE else prefix)


def is_plain_path(path: str) -> bool:
    """Whether no server or proxy could read it as another path."""
    return (
        path.isprintable()
        and not set(path) & set("\\%?#*")
        and all(name and name[-1] != "." for name in path.split("/"))
    )


def is_secret_path(path: str) -> bool:
    """A plain path, which as in AWS may start with a slash."""
    return is_plain_path(path.removeprefix("/"))


def is_prefix(prefix: str) -> bool:
    """A secret's path, which may end in `/` or `/*`, or `*` for every path."""
    return prefix == "*" or is_secret_path(stem_of(prefix))


def stem_of(prefix: str) -> str:
    return prefix.removesuffix("/*").removesuffix("/")


def _names(prefix: str) -> list[str]:
    return [] if prefix == "*" else stem_of(prefix).split("/")
