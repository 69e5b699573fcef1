"""Who may do what. `ROLES` is the one table that decides."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from varstack.model.names import EVERYTHING, covers, matches, overlap
from varstack.model.refusals import Code, Reason, RefusalError


class Role(StrEnum):
    READER = auto()
    WRITER = auto()
    RESOLVER = auto()
    DEPLOYER = auto()
    PUBLISHER = auto()
    APPROVER = auto()
    ADMIN = auto()


class Permission(Enum):
    """Something that a role allows. Each value completes the sentence "This token may not ..."."""

    READ = "read environments, sets or history"
    READ_MODULES = "read modules"
    REPORT = "resolve"
    REVEAL = "fetch values, reveal secrets or send inputs"
    WRITE = "change environments or sets"
    DEPLOY = "publish outputs"
    PUBLISH = "upload modules"
    APPROVE = "approve or reject proposals"
    ADMINISTER = "administer the service"


class Powers(NamedTuple):
    permissions: frozenset[Permission]
    by_environment: bool
    by_module: bool


_READING = frozenset({Permission.READ, Permission.READ_MODULES, Permission.REPORT})
ROLES = {
    Role.READER: Powers(_READING, by_environment=True, by_module=False),
    Role.WRITER: Powers(_READING | {Permission.WRITE}, by_environment=True, by_module=True),
    Role.RESOLVER: Powers(
        frozenset({Permission.REPORT, Permission.REVEAL}), by_environment=True, by_module=True
    ),
    Role.DEPLOYER: Powers(
        frozenset({Permission.REPORT, Permission.REVEAL, Permission.DEPLOY}),
        by_environment=True,
        by_module=True,
    ),
    Role.PUBLISHER: Powers(
        frozenset({Permission.PUBLISH, Permission.READ_MODULES}), by_environment=False, by_module=True
    ),
    Role.APPROVER: Powers(_READING | {Permission.APPROVE}, by_environment=True, by_module=False),
    Role.ADMIN: Powers(frozenset(Permission), by_environment=False, by_module=False),
}


@dataclass(frozen=True, slots=True)
class Grant:
    role: Role
    environments: tuple[str, ...] = EVERYTHING
    modules: tuple[str, ...] = EVERYTHING

    @property
    def environment_scope(self) -> tuple[str, ...]:
        return self.environments if ROLES[self.role].by_environment else EVERYTHING

    @property
    def module_scope(self) -> tuple[str, ...]:
        return self.modules if ROLES[self.role].by_module else EVERYTHING

    def modules_for(self, permission: Permission) -> tuple[str, ...]:
        """The modules that a grant covers for this permission. A writer's modules bound only its writes."""
        is_bounded = self.role is not Role.WRITER or permission is Permission.WRITE
        return self.module_scope if is_bounded else EVERYTHING


@dataclass(frozen=True, slots=True)
class SignIn:
    """What an issuer vouched for. `identity` is the same at every sign-in of one subject.

    `matched` has the values of its claims that a rule asked for, so that the rules can be applied again.
    """

    issuer: str
    identity: str
    matched: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Actor:
    """Who acts: a token's holder, a CI job or a person. `claims` are what the audit keeps of a sign-in.

    While `previewing`, which is for a dry run, the right to read counts as the right to write and to upload.
    """

    id: str
    name: str
    grants: tuple[Grant, ...]
    expires_at: datetime | None = None
    claims: Mapping[str, str] | None = None
    sign_in: SignIn | None = None
    previewing: bool = False

    def is_same_person(self, other: "Actor") -> bool:
        """Whether both are one person: tokens with one name, or sign-ins of one subject under any name."""
        mine, theirs = self.sign_in, other.sign_in
        return self.name == other.name or bool(mine and theirs and mine.identity == theirs.identity)

    def may(self, permission: Permission, environment: str | None = None, module: str | None = None) -> bool:
        """Whether a grant allows it. For a scope that isn't given, any environment or any module will do."""
        return self._previews(permission, environment) or any(
            module is None or matches(grant.modules_for(permission), module)
            for grant in self._grants(permission, environment)
        )

    def require(
        self, permission: Permission, environment: str | None = None, module: str | None = None
    ) -> None:
        """Refuse unless a grant allows it. The refusal is the same whether or not the thing exists."""
        if not self.may(permission, environment, module):
            raise forbidden(permission)

    def may_write_for(self, environment: str, module_globs: Iterable[str]) -> bool:
        """Whether it may write, there, for every module that these globs match."""
        scopes = [
            glob for grant in self._grants(Permission.WRITE, environment) for glob in grant.module_scope
        ]
        return self._previews(Permission.WRITE, environment) or (
            bool(scopes) and covers(scopes, module_globs)
        )

    def only_previews(self, environment: str) -> bool:
        return self.previewing and not self._grants(Permission.WRITE, environment)

    def may_reveal_set(self, environment: str, module_globs: Iterable[str]) -> bool:
        """Whether it resolves, there, some module that a set with these globs applies to."""
        return any(
            overlap(grant.module_scope, module_globs)
            for grant in self._grants(Permission.REVEAL, environment)
        )

    def may_reveal_all(self, environment: str) -> bool:
        return any("*" in grant.module_scope for grant in self._grants(Permission.REVEAL, environment))

    def may_everywhere(self, permission: Permission, module: str | None = None) -> bool:
        return any(
            "*" in grant.environment_scope
            and (module is None or matches(grant.modules_for(permission), module))
            for grant in self._grants(permission, None)
        )

    def _previews(self, permission: Permission, environment: str | None) -> bool:
        is_change = permission in (Permission.WRITE, Permission.PUBLISH)
        return self.previewing and is_change and self.may(Permission.READ, environment)

    def _grants(self, permission: Permission, environment: str | None) -> list[Grant]:
        return [
            grant
            for grant in self.grants
            if permission in ROLES[grant.role].permissions
            and (environment is None or matches(grant.environment_scope, environment))
        ]


def forbidden(permission: Permission) -> RefusalError:
    roles = " or ".join(role for role, powers in ROLES.items() if permission in powers.permissions)
    return RefusalError(
        Code.FORBIDDEN,
        f"This token may not {permission.value} here. That needs a grant of {roles} whose scope includes "
        "what was asked for.",
        reason=Reason.MISSING_GRANT,
    )
