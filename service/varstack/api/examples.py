"""An example of each answer, for the spec. They are built as views, so they can't drift from the code."""

from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Raw, structs

from varstack.api.problems import Problem
from varstack.engine.diagnostics import Range, Severity, SourceKind, Tier
from varstack.model.access.grants import Grant, Role
from varstack.model.access.issuers import Rule
from varstack.model.audit.events import Action
from varstack.model.audit.reads import Override, ReadAction
from varstack.model.refusals import Code
from varstack.model.repositories.records import SyncRecord
from varstack.model.review.proposal import ProposalState
from varstack.model.rules.rule import RuleKind
from varstack.model.runs.run import Command, RunStatus
from varstack.model.stamps import Stamp
from varstack.model.webhooks.webhook import Delivery, EventType, Format
from varstack.operations.access.own_sessions import SessionView
from varstack.operations.changes.bulk import Changed
from varstack.operations.promotion.promoting import Promoted
from varstack.operations.sets.placing import PlacementView
from varstack.operations.views.audit import (
    AuditItem,
    EntryChangeView,
    OriginView,
    ProposedChange,
    ReadItem,
    Verification,
)
from varstack.operations.views.diagnostics import DiagnosticView, SourceView
from varstack.operations.views.environments import EnvironmentView
from varstack.operations.views.issuers import DeviceCode, DeviceToken, IssuerView, Login
from varstack.operations.views.lints import ModuleLints
from varstack.operations.views.modules import DeclarationView, ModuleView, VersionSummary, VersionView
from varstack.operations.views.outputs import OutputsView, OutputView
from varstack.operations.views.overview import (
    Affected,
    Applied,
    DeclaredIn,
    Difference,
    LastRead,
    SetIn,
    Status,
    VariableName,
    VariableUsage,
)
from varstack.operations.views.proposals import ProposalSummary, ProposalView
from varstack.operations.views.reports import Report, VariableReport
from varstack.operations.views.rules import ListedRule, RuleView
from varstack.operations.views.runs import (
    InputView,
    RunChange,
    RunDetail,
    RunVariable,
    RunView,
    StartedRun,
)
from varstack.operations.views.secret_stores import secret_store_view
from varstack.operations.views.sets import EntryView, SetView
from varstack.operations.views.syncs import LastSync, Synced
from varstack.operations.views.tokens import Identity, TokenView
from varstack.operations.views.values import Shown, SourcedValue
from varstack.operations.views.webhooks import WebhookView
from varstack.operations.views.writes import EffectView, Nothing, Outcome, ValueChangeView
from varstack.providers.secrets.kinds import store_of
from varstack.store.access.sessions import Client

PATH_NAMES = {
    "environment": "prod",
    "module": "network",
    "version": "1.4.0",
    "set": "main",
    "name": "main",
    "variable": "size",
    "id": "5f1d7c0a9b3e2d48",
}

_AT = datetime(2026, 12, 1, 9, 30, tzinfo=UTC)
_STAMP = (41, "deploy", _AT)
_WHO = ("deploy", PATH_NAMES["id"], None)
_REQUEST = "c1a7e0b94d2f6a8835e1b07d"
_PLACE = Range("variables.tf", 1, 1, 1, 16)
_SOURCE = SourceView(SourceKind.SET, "prod", "main", Tier.NORMAL, revision=41, actor="deploy", at=_AT)
_STORED = SourcedValue(value=Raw(b"3"), source=_SOURCE)
_DEFAULT = SourcedValue(value=Raw(b"1"), source=SourceView(SourceKind.DEFAULT, name="variables.tf", line=3))
_ENTRY = EntryView(
    value=Raw(b"3"), sensitive=False, description="", merge=False, revision=41, actor="deploy", at=_AT
)
_SET = SetView("prod", "main", "", Tier.NORMAL, 0, ("network",), True, {"size": _ENTRY}, *_STAMP)
_GRANTS = (Grant(Role.RESOLVER, ("prod",), ("network",)),)
_DECLARATION = DeclarationView(
    type="number",
    required=False,
    default=Raw(b"1"),
    description="How many gateways to run.",
    sensitive=False,
    nullable=True,
    ephemeral=False,
    const=False,
    deprecated=None,
    validations=[],
    range=_PLACE,
)
RULE = {
    "text": 'rule "buckets" {\n  unique        = [var.bucket]\n  error_message = "Each has its own."\n}\n'
}
_MISSING = DiagnosticView(
    Severity.ERROR, "missing_required", '"region" is required, but has no value', "", "region", range=_PLACE
)
_RUN = RunView(
    id=f"run_{_REQUEST}",
    environment="prod",
    module="network",
    version="1.4.0",
    command=Command.APPLY,
    revision=41,
    status=RunStatus.SUCCEEDED,
    exit_status=0,
    partial=False,
    has_changes=None,
    plan=None,
    commit=None,
    actor="deploy",
    actor_id=PATH_NAMES["id"],
    claims=None,
    started_at=_AT,
    ended_at=_AT + timedelta(minutes=2),
    inputs={"image": InputView(SourceKind.ENV, Raw(b'"v42"'))},
)
_RUN_FIELDS = structs.asdict(_RUN)
_UNFINISHED: dict[str, Any] = {"status": RunStatus.RUNNING, "exit_status": None, "ended_at": None}
_DEVICE_PAGE = "https://varstack.example.com/device"
_PROPOSAL: dict[str, Any] = {
    "id": "40",
    "state": ProposalState.OPEN,
    "author": "deploy",
    "message": "More gateways",
    "forced": False,
    "at": _AT,
    "expires_at": _AT + timedelta(days=7),
    "environments": ["prod"],
    "needs": {"prod": 1},
    "approvals": [],
    "closed": None,
    "revision": None,
    "stale_reason": None,
    "partial": False,
    "may_approve": True,
    "may_reject": True,
    "may_withdraw": False,
}

SECRET_STORE = {
    "kind": "vault-kv2",
    "url": "https://vault.example.com:8200",
    "mount": "secret",
    "auth": {"token": "example"},
    "allow": [{"environments": ["prod"], "paths": ["prod/"]}],
}
_RULE = RuleView(
    "buckets",
    None,
    RuleKind.UNIQUE,
    Severity.ERROR,
    ("*",),
    ("*",),
    RULE["text"],
    Range("<rule buckets>", 2, 19, 2, 31),
    42,
    "admin",
    _AT,
)
ANSWERS = (
    Nothing(),
    Outcome(41, changed=True, dry_run=False, impact=[], diagnostics=[]),
    Problem(
        "about:blank",
        "Unprocessable Entity",
        422,
        Code.INVALID_VARIABLES,
        _MISSING.summary,
        _REQUEST,
        [_MISSING],
    ),
    ModuleView("network", "1.4.0", *_STAMP),
    VersionSummary("network", "1.4.0", *_STAMP),
    VersionView("network", "1.4.0", *_STAMP, "", "terraform", ["variables.tf"], {"size": _DECLARATION}, []),
    EnvironmentView(
        name="prod",
        inherits=("global",),
        uses={"network": "1.4.0"},
        ancestors=["global"],
        revision=_STAMP[0],
        actor=_STAMP[1],
        at=_STAMP[2],
    ),
    _SET,
    Promoted([], {"prod/main": _SET}, promoted=["size"]),
    PlacementView("prod", "main", True, Tier.NORMAL, 0, (), True),
    Affected("prod", "network", ["size"]),
    _RULE,
    ListedRule(**structs.asdict(_RULE), pairs=12, diagnostics=[]),
    ModuleLints(
        "network",
        [
            DiagnosticView(
                Severity.WARNING,
                "malformed_cidr",
                'cidr is "10.0.0.0/42", which is no range of addresses',
                "",
                "cidr",
                environment="prod",
                module="network",
            )
        ],
    ),
    Changed([], {"prod/main": _SET}),
    Report(
        valid=True,
        revision=42,
        environment="prod",
        module="network",
        version="1.4.0",
        variables={
            "size": VariableReport(
                value=Raw(b"3"),
                source=_SOURCE,
                type="number",
                sensitive=False,
                ephemeral=False,
                overridden=[_DEFAULT],
            )
        },
        locals={"large": Shown(value=Raw(b"true"), known=True)},
        outputs={"id": Shown(known=False)},
        unused=[],
        diagnostics=[],
    ),
    Difference("size", _DEFAULT, _STORED),
    Status(
        "prod", "network", "1.4.0", False, [_MISSING], applied=Applied(_RUN.id, 41, _AT), pending=["size"]
    ),
    _RUN,
    StartedRun(**_RUN_FIELDS | _UNFINISHED, diagnostics=[]),
    RunDetail(
        **_RUN_FIELDS,
        variables={
            "size": RunVariable(
                value=Raw(b"3"),
                source=_SOURCE,
                type="number",
                sensitive=False,
                ephemeral=False,
                overridden=[],
            )
        },
        changes=[
            RunChange(
                revision=41,
                at=_AT,
                actor="deploy",
                proposal="39",
                approvers=("maria",),
                commit=None,
                variables=["size"],
            )
        ],
    ),
    OutputsView(
        "prod",
        "network",
        {
            "vpc_id": OutputView(
                value=Raw(b'"vpc-0a1b"'), sensitive=False, revision=42, actor="deploy", at=_AT
            )
        },
    ),
    VariableName("size"),
    VariableUsage(
        "size",
        [DeclaredIn("network", "1.4.0", True, _DECLARATION)],
        [SetIn("prod", "main", _ENTRY)],
        LastRead(_AT, "deploy", "prod", "network"),
    ),
    AuditItem(
        41,
        _AT,
        *_WHO,
        Action.SET_UPDATE,
        "prod",
        "main",
        None,
        None,
        "More gateways",
        False,
        _REQUEST,
        {},
        {},
        [EntryChangeView("size", None, _ENTRY)],
        "40",
        ("platform-lead",),
        False,
    ),
    ReadItem(
        _AT,
        *_WHO,
        ReadAction.TFVARS,
        "prod",
        "network",
        "1.4.0",
        42,
        False,
        True,
        _REQUEST,
        {"size": OriginView("set", "prod", "main")},
    ),
    LastSync(41, SyncRecord(number=7, commit="9f" * 20)),
    Synced([], {"prod/main": _SET}, {}, {}, {}, [], [], [], [], [], []),
    Verification(True, "9f" * 32, 42, "The chain is whole."),
    Override("prod", "network", "size", "deploy", _AT, _AT, 1),
    Identity(PATH_NAMES["id"], "deploy", _GRANTS, None),
    TokenView(PATH_NAMES["id"], "deploy", _GRANTS, None, 41, "admin", _AT),
    IssuerView(
        "ci",
        "https://ci.example.com",
        "varstack",
        (Rule({"repository_id": "74"}, _GRANTS),),
        None,
        900,
        *_STAMP,
    ),
    ProposalSummary(**_PROPOSAL),
    ProposalView(
        **_PROPOSAL,
        changes=[
            ProposedChange(
                Action.SET_UPDATE, "prod", "main", None, None, {}, {}, [EntryChangeView("size", None, _ENTRY)]
            )
        ],
        impact=[
            EffectView("prod", "network", "1.4.0", True, [ValueChangeView("size", _DEFAULT, _STORED)], [])
        ],
        diagnostics=[],
        purged=[],
        too_large=False,
    ),
    WebhookView("main", "https://hooks.example.com", tuple(EventType), ("prod",), Format.JSON, None, *_STAMP),
    Delivery(f"msg_{_REQUEST}", EventType.CHANGE_APPLIED, 1, _AT, 42, True, 204, None, None, 41),
    DeviceCode("example", "BCDF-GHJK", _DEVICE_PAGE, f"{_DEVICE_PAGE}?code=BCDF-GHJK", 600, 1),
    SessionView("3f9a1c0b7d2e4a56", Client.CONSOLE, _AT, _AT, True),
    DeviceToken(
        "vss_example", PATH_NAMES["id"], "okta:name", _GRANTS, _AT, {}, "vss_example", "Bearer", 3600
    ),
    Login("vss_example", PATH_NAMES["id"], "ci:acme/infra", _GRANTS, _AT, {"repository": "acme/infra"}),
    secret_store_view("main", store_of(SECRET_STORE), Stamp(*_STAMP)),
)
