"""Loading `examples/` into an empty database, for a first look."""

from datetime import UTC, datetime, timedelta

from varstack.api.parsing import load
from varstack.api.schemas.changes import ChangesBody
from varstack.model import exact_json
from varstack.model.access.grants import Grant, Role
from varstack.operations.access.tokens import create_token
from varstack.operations.changes.many import apply_changes
from varstack.operations.changes.options import WriteOptions
from varstack.operations.context import Service, operator_context
from varstack.operations.environments.reading import readable_environments
from varstack.operations.modules.reading import list_modules
from varstack.operations.modules.uploading import upload_files
from varstack.operations.paging import Paging
from varstack.resources import shipped

ACTOR = "example"
MODULE = "webapp"
VERSION = "1.0.0"
ENVIRONMENTS = ("staging", "prod")
TOKEN_LIFETIME = timedelta(hours=24)


def load_example(service: Service) -> bool:
    """Gives whether the database is the example's, loaded now or earlier. Any other is left alone."""
    context = operator_context(service, ACTOR)
    if list_modules(context, Paging(limit=1)).items or readable_environments(context):
        loaded = context.snapshot.module_version(MODULE, VERSION)
        return loaded is not None and loaded.stamp.actor == ACTOR
    folder = shipped("examples")
    options = WriteOptions("Load the example")
    upload_files(
        context,
        MODULE,
        VERSION,
        {path.name: path.read_bytes() for path in (folder / MODULE).glob("*.tf")},
        options,
    )
    values = exact_json.loads((folder / "values.json").read_text(encoding="utf-8"))
    changes = load(ChangesBody(), values, limits=context.limits)
    apply_changes(operator_context(service, ACTOR), changes, options)
    return True


def example_token(service: Service) -> str | None:
    """A short-lived token for the example's module alone, since the admin's is shown only once."""
    grants = (Grant(Role.RESOLVER, ENVIRONMENTS, (MODULE,)),)
    expiry = datetime.now(UTC) + TOKEN_LIFETIME
    return create_token(
        operator_context(service, ACTOR), ACTOR, grants, expiry, WriteOptions()
    ).resource.token
