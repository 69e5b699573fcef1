"""Routes that look across environments."""

from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import LongPageQuery, PageQuery
from varstack.operations.context import RequestContext
from varstack.operations.modules import variables
from varstack.operations.paging import Paging
from varstack.operations.resolution import affected, lints, statuses
from varstack.operations.runs import differences, pending
from varstack.operations.views.base import Page
from varstack.operations.views.lints import ModuleLints
from varstack.operations.views.overview import Affected, Difference, Status, VariableName, VariableUsage

routes = Routes("overview", "Looking across environments.")


class DiffQuery(LongPageQuery):
    module = fields.name(required=True)
    before = fields.environment_at(applied=True, data_key="from", required=True)
    after = fields.environment_at(applied=True, data_key="to", required=True)


class PairQuery(LongPageQuery):
    environment = fields.name("Only this environment.", load_default=None)
    module = fields.name("Only this module.", load_default=None)


class StatusQuery(PairQuery):
    secrets = fields.word(
        ("read",),
        "Also read each winning `secret_ref`, and judge its value. It lists what the caller may fetch.",
        load_default=None,
    )


class AffectedQuery(PairQuery):
    since = fields.patterned(
        "(apply|fetch|[0-9]{1,15})",
        'must be a revision, "apply" or "fetch"',
        15,
        "`apply` for what still needs an apply, a revision, or `fetch` for what each last fetch got.",
        required=True,
    )


@routes.add("GET", "/affected", Page[Affected], query=AffectedQuery)
def list_affected(
    context: RequestContext, since: str, environment: str | None, module: str | None, paging: Paging
) -> Page[Affected]:
    """List the modules whose final values or version have changed

    A page may be short or empty while `next` is not null.
    """
    if since == "apply":
        return pending.affected_since_apply(context, paging, environment, module)
    return affected.affected(context, None if since == "fetch" else int(since), paging, environment, module)


@routes.add("GET", "/diff", Page[Difference], query=DiffQuery)
def diff(context: RequestContext, module: str, before: str, after: str, paging: Paging) -> Page[Difference]:
    """Compare a module's final values in two environments, or at two revisions"""
    return differences.diff(context, module, before, after, paging)


@routes.add("GET", "/status", Page[Status], query=StatusQuery)
def status(
    context: RequestContext, environment: str | None, module: str | None, secrets: str | None, paging: Paging
) -> Page[Status]:
    """Say whether each used module resolves in each environment, what was applied and what is pending"""
    page = statuses.status(context, paging, environment, module, read_secrets=bool(secrets))
    return pending.with_applies(context, page)


@routes.add("GET", "/lint", Page[ModuleLints], query=PairQuery)
def lint(
    context: RequestContext, environment: str | None, module: str | None, paging: Paging
) -> Page[ModuleLints]:
    """List likely mistakes in the values, comparing the environments that the caller may see"""
    return lints.lint(context, paging, environment, module)


@routes.add("GET", "/variables", Page[VariableName], query=PageQuery)
def list_variables(context: RequestContext, paging: Paging) -> Page[VariableName]:
    """List the names that are declared or stored"""
    return variables.list_variables(context, paging)


@routes.add("GET", "/variables/<variable>", VariableUsage)
def get_variable(context: RequestContext, variable: str) -> VariableUsage:
    """Say where a name is declared, where it is set, and when it was last read"""
    return variables.variable_usage(context, variable)
