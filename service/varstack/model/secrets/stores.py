"""A secret store, what a kind of store must say of itself, and which paths each environment may refer to.

The kinds are in `providers/secrets`, one to a file. The command line imports this, so it loads no engine.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from varstack.model.names import matches

SECRET_STORE_KIND = "secret_store"
PATH_RULE = (
    'A path is names joined by "/". No name may be empty, end in a dot, or hold a backslash, '
    '"%", "?", "#", "*" or an unprintable character.'
)
ANY_PATH = "*"

Version = int | str | None


class Format(NamedTuple):
    """A regular expression that a setting must match, and the words for it, as in "must be a region"."""

    pattern: str
    rule: str


class Setting(NamedTuple):
    """One field of a store, or of its credentials. Kinds that share a field's name share its `format`.

    A `secret` one is never shown. One that `is_destination` says where the credentials are sent.
    """

    name: str
    label: str
    description: str
    format: Format | Literal["url", "path", "certificates", "text"]
    required: bool = False
    default: str | None = None
    secret: bool = False
    is_destination: bool = False


class AuthMethod(NamedTuple):
    """One way to sign in to a store. `title` completes "It uses ..."."""

    name: str
    title: str
    settings: tuple[Setting, ...] = ()

    @property
    def has_secret(self) -> bool:
        return any(setting.secret for setting in self.settings)


class StoreKind:
    """The rules of one kind of store: its settings, its ways to sign in, and the names that it takes."""

    name: ClassVar[str]
    title: ClassVar[str]
    # The first says where the store is.
    settings: ClassVar[tuple[Setting, ...]]
    auth_methods: ClassVar[tuple[AuthMethod, ...]]
    # A regular expression for a secret's name, and the words for it, which complete "Its paths ...".
    names: ClassVar[Format]
    # The characters that divide a name into the parts that `allow` compares.
    separators: ClassVar[str] = "/"

    def auth_method(self, auth: Mapping[str, str]) -> AuthMethod | None:
        """The method that these credentials are complete for."""
        for method in self.auth_methods:
            required = {setting.name for setting in method.settings if setting.required}
            if required <= auth.keys() <= {setting.name for setting in method.settings}:
                return method
        return None

    def setting_errors(self, settings: Mapping[str, str | None], auth: Mapping[str, str]) -> dict[str, str]:
        """What is wrong beyond each field's format, by field."""
        return {}

    def reference_error(self, path: str, key: str | None, version: Version) -> str | None:
        """Why this kind can't take the reference, as the end of a sentence about it."""
        return None

    def is_name(self, path: str) -> bool:
        return is_plain_path(path.removeprefix("/")) and bool(re.fullmatch(self.names.pattern, path))

    def parts(self, path: str) -> list[str]:
        """The parts of a name, spelt so that two names of one secret have the same."""
        return re.split(f"[{re.escape(self.separators)}]", path)

    def stem(self, prefix: str) -> str:
        """A prefix of `allow`, without the separator or the separator and `*` that it may end in."""
        return re.sub(rf"[{re.escape(self.separators)}]\*?\Z", "", prefix)


@dataclass(frozen=True, slots=True)
class Allowance:
    """The paths that some environments may refer to. `prod` allows `prod/db`, but not `production/db`."""

    environments: tuple[str, ...]
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SecretStore:
    """A store. `settings` has each of its kind's, and `auth` those of one way to sign in."""

    kind: StoreKind
    settings: Mapping[str, str | None]
    auth: Mapping[str, str] = field(repr=False)
    timeout_seconds: int = 5
    allow: tuple[Allowance, ...] = ()

    def __hash__(self) -> int:
        return hash((self.kind, *self.settings.values(), self.timeout_seconds))

    def __getitem__(self, name: str) -> str:
        """A setting, or empty text if it is unset."""
        return self.settings[name] or ""

    @property
    def auth_method(self) -> AuthMethod:
        method = self.kind.auth_method(self.auth)
        assert method, "a store is saved only with whole credentials"
        return method

    @property
    def shown_auth(self) -> Mapping[str, str]:
        """The credentials that may be shown: those of a method with no secret."""
        return {} if self.auth_method.has_secret else self.auth

    @property
    def destination(self) -> tuple[object, ...]:
        """Where its credentials are sent."""
        places = (self[setting.name] for setting in self.kind.settings if setting.is_destination)
        return self.kind.auth_methods, *places

    @property
    def location(self) -> tuple[object, ...]:
        """The settings that decide which secret a path leads to."""
        places = (self[setting.name] for setting in self.kind.settings if setting.format != "certificates")
        return self.kind.name, *places, *self.shown_auth.values()

    def allows(self, environment: str, path: str) -> bool:
        prefixes = [
            [] if prefix == ANY_PATH else self.kind.parts(self.kind.stem(prefix))
            for rule in self.allow
            if matches(rule.environments, environment)
            for prefix in rule.paths
        ]
        parts = self.kind.parts(path)
        return self.kind.is_name(path) and any(parts[: len(prefix)] == prefix for prefix in prefixes)


def is_plain_path(path: str) -> bool:
    """Whether no server or proxy could read it as another path."""
    return (
        path.isprintable()
        and not set(path) & set("\\%?#*")
        and all(name and name[-1] != "." for name in path.split("/"))
    )
