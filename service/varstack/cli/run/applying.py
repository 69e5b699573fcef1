"""The values for `apply PLAN`: the plan has all but the ephemeral ones, and no other may differ from it."""

from collections.abc import Iterator
from typing import Any

from varstack.cli.api_types import VariableReport
from varstack.cli.failures import CommandError
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.masking import is_secret, mask_values
from varstack.cli.run.checkout import CONFIGURATION_ALONE
from varstack.cli.run.plan_file import SavedPlan
from varstack.cli.run.resolve_client import ResolveClient
from varstack.cli.run.var_file import is_given, write_var_file
from varstack.model.exact_json import Document


def tfvars_for_plan(plan: SavedPlan, resolver: ResolveClient) -> str:
    """The var file for the plan's apply. It changes the resolver's request to fit the plan."""
    _use_planned_module(plan, resolver.body)
    variables = resolver.variables(plan.ephemerals, "only")
    planned = {name: value for name, value in plan.values.items() if name in variables}
    mask_values(value for name, value in planned.items() if is_secret(variables[name]))
    _warn_of_ignored_arguments(plan, variables)
    if not plan.takes_variables:
        return ""
    # An automatic tfvars file can't be hidden, and OpenTofu refuses a value there that isn't the plan's.
    values = {name: value for name, value in planned.items() if _is_in_a_file(variables[name])}
    return write_var_file(values | dict(_ephemeral_values(plan, variables)))


def _use_planned_module(plan: SavedPlan, body: Document) -> None:
    """Send the plan's own copy of the module, whatever is pinned by now, unless the caller chose one."""
    chosen = "version" in body or "module_files" in body
    # The children were judged when the plan was made.
    body["children"] = "skip"
    if plan.module_files and not chosen:
        body["module_files"] = {**plan.module_files, **CONFIGURATION_ALONE}
        if any(name.endswith((".tofu", ".tofu.json")) for name in plan.module_files):
            body["dialect"] = "opentofu"


def _ephemeral_values(plan: SavedPlan, variables: dict[str, VariableReport]) -> Iterator[tuple[str, Any]]:
    for name in sorted(plan.ephemerals):
        variable = variables.get(name)
        if plan.requires_ephemerals and (variable is None or variable.get("value") is None):
            summary = f"{name} was set for the plan, so the apply needs it too, but nothing gives it a value"
            detail = f"Send it as the plan's job did, such as in TF_VAR_{name}, or store a secret_ref."
            raise CommandError("missing_required", summary, detail)
        if variable is None or "value" not in variable:
            continue
        if not is_given(variable):
            summary = f"{name} was set for the plan, but now falls to its default"
            warn("default_used", summary, "To avoid that, send it as the plan's job did.")
        yield name, variable["value"]


def _is_in_a_file(variable: VariableReport) -> bool:
    sources = filter(None, (entry["source"] for entry in (variable, *variable["overridden"])))
    return any(source.get("kind") == "file" and "argument" not in source for source in sources)


def _warn_of_ignored_arguments(plan: SavedPlan, variables: dict[str, VariableReport]) -> None:
    for name, variable in variables.items():
        if name in plan.ephemerals or not is_given(variable) or "argument" not in (variable["source"] or ()):
            continue
        if name not in plan.values or plan.values[name] != variable["value"]:
            summary = f"the argument that sets {name} is ignored, because the plan was made without it"
            warn("fixed_by_plan", summary, "To change the value, make a new plan.")
