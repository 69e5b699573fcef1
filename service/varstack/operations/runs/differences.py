"""A diff in which either side may be what was applied, as in `prod@applied`."""

from typing import NamedTuple

from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.access.grants import Permission
from varstack.model.refusals import Code, RefusalError
from varstack.model.resolution.equality import same_value
from varstack.model.resolution.request import ResolveRequest
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.resolution import comparison
from varstack.operations.resolution.comparison import EnvironmentAt
from varstack.operations.resolution.stored import load_stored_answer
from varstack.operations.runs.detail import stored_result, variable_reports
from varstack.operations.views.base import Page
from varstack.operations.views.overview import Difference
from varstack.operations.views.paths import changed_paths
from varstack.operations.views.values import Redactor, SourcedValue
from varstack.store.runs.inputs import read_inputs
from varstack.store.runs.search import last_applies

_APPLIED = "@applied"


class _Side(NamedTuple):
    """A side's stored values, and the inputs that overrode some of them in an apply."""

    variables: dict[str, ResolvedVariable]
    overrides: dict[str, SourcedValue]


def diff(context: RequestContext, module: str, before: str, after: str, paging: Paging) -> Page[Difference]:
    """Each side is `name`, `name@revision` or `name@applied`."""
    if not (before.endswith(_APPLIED) or after.endswith(_APPLIED)):
        return comparison.diff(
            context, module, EnvironmentAt.parse(before), EnvironmentAt.parse(after), paging
        )
    for text in (before, after):
        context.actor.require(Permission.REPORT, text.partition("@")[0], module)
    old, new = (_side(context, module, text) for text in (before, after))
    start, redactor = paging.after(Word, ""), Redactor(context.limits)

    def differs(name: str) -> bool:
        if old.overrides.get(name) != new.overrides.get(name):
            return True
        return not same_value(old.variables.get(name), new.variables.get(name))

    def difference(name: str) -> Difference:
        one, other = (
            side.overrides.get(name) or redactor.sourced(side.variables.get(name)) for side in (old, new)
        )
        return Difference(name, one, other, changed_paths(name, one, other))

    names = (name for name in sorted({*old.variables, *new.variables}) if name > start and differs(name))
    return paging.page(names, lambda name: name, difference)


def _side(context: RequestContext, module: str, text: str) -> _Side:
    if not text.endswith(_APPLIED):
        environment, revision = EnvironmentAt.parse(text)
        request = ResolveRequest(environment, module, revision=revision)
        answer = load_stored_answer(context, request, Options(limits=context.limits))
        return _Side(dict(answer.resolved_module.baseline.variables), {})
    environment = text.removesuffix(_APPLIED)
    if not (runs := last_applies(context.store.database, environment, module)):
        context.snapshot.require_environment(environment)
        raise RefusalError(
            Code.NOT_APPLIED, f"No whole, successful apply of {module} in {environment} is on record."
        )
    run, result = runs[0], stored_result(context, runs[0])
    reports = variable_reports(context, run, result, read_inputs(context.store, runs).get(run.id, {}))
    overrides = {
        name: SourcedValue(
            **{field: getattr(reports[name], field) for field in SourcedValue.__struct_fields__}
        )
        for name in run.values.overrides
    }
    return _Side(dict(result.resolution.variables), overrides)
