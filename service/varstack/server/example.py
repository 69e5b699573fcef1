"""Loading `examples/` into an empty database, for a first look."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from varstack.api.schemas.changes import ChangesBody
from varstack.api.schemas.loading import load_within
from varstack.model import exact_json
from varstack.model.access.grants import Grant, Role
from varstack.model.changes.change_set import ChangeSet, ModuleWrite
from varstack.model.changes.options import WriteOptions
from varstack.model.outputs.outputs import OutputWrite, Publication, encode_output
from varstack.operations.access.authentication import authenticate
from varstack.operations.access.tokens import create_token
from varstack.operations.changes.bulk import apply_changes
from varstack.operations.context import Service, new_request_id, operator_context
from varstack.operations.environments.reading import readable_environments
from varstack.operations.modules.reading import list_modules
from varstack.operations.paging import Paging
from varstack.resources import shipped

ACTOR = "example"
MODULE = "webapp"
REVIEWED_MODULE, REVIEWED_ENVIRONMENT, AUTHOR = "dns", "shared", "example-author"
NETWORK, NETWORK_ENVIRONMENT = "network", "global"
VERSION = "1.0.0"
ENVIRONMENTS = ("staging", "prod")
TOKEN_LIFETIME = timedelta(hours=24)


def load_example(service: Service) -> bool:
    """Load the example into an empty database. Gives whether the database is the example's."""
    context = operator_context(service, ACTOR)
    if list_modules(context, Paging(limit=1)).items or readable_environments(context):
        loaded = context.snapshot.module_version(MODULE, VERSION)
        return loaded is not None and loaded.stamp.actor == ACTOR
    options = WriteOptions("Load the example")
    uploads = {name: ModuleWrite(VERSION, _files(name)) for name in (MODULE, NETWORK, REVIEWED_MODULE)}
    apply_changes(context, ChangeSet(modules=uploads), options)
    values = replace(_changes(service, "values.json"), publication=_network_outputs())
    apply_changes(operator_context(service, ACTOR), values, options)
    _propose(service)
    return True


def _files(module: str) -> dict[str, bytes]:
    folder = shipped("examples") / module
    paths = (*folder.glob("*.tf"), *folder.glob("modules/*/*.tf"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _changes(service: Service, name: str) -> ChangeSet:
    document = exact_json.loads((shipped("examples") / name).read_text(encoding="utf-8"))
    changes: ChangeSet = load_within(service.store.limits, ChangesBody(), document)
    return changes


def _network_outputs() -> Publication:
    """What an apply of the network publishes, so that the web app can be fetched with no Terraform."""
    printed = exact_json.read_document((shipped("examples") / NETWORK / "outputs.json").read_text("utf-8"))
    outputs = {name: OutputWrite(encode_output(one["value"], one["type"])) for name, one in printed.items()}
    return Publication(NETWORK_ENVIRONMENT, NETWORK, outputs, datetime.now(UTC))


def _propose(service: Service) -> None:
    """A proposal needs an author who has the right. Nobody is ever shown this token."""
    grants = (Grant(Role.WRITER, (REVIEWED_ENVIRONMENT,)),)
    token = create_token(
        operator_context(service, ACTOR), AUTHOR, grants, None, WriteOptions()
    ).resource.token
    author = authenticate(service, token or "", new_request_id(), None)
    apply_changes(
        author,
        _changes(service, "proposal.json"),
        WriteOptions("Lower www's TTL before it moves", propose=True),
    )


def example_token(service: Service) -> str | None:
    """A short-lived token for the example's module alone, since the admin's is shown only once."""
    grants = (Grant(Role.RESOLVER, ENVIRONMENTS, (MODULE,)),)
    expiry = datetime.now(UTC) + TOKEN_LIFETIME
    return create_token(
        operator_context(service, ACTOR), ACTOR, grants, expiry, WriteOptions()
    ).resource.token
