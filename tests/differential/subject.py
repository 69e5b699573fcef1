"""The engine's answers to cases."""

from tests.differential.cases import ACCEPTED, REFUSED, Kind, Outcome, probe
from tests.differential.printout import print_type, print_value
from tests.differential.vocabulary import bundle
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import Inputs, Options, Stored
from varstack.engine.resolution.resolver import resolve
from varstack.engine.syntax.parser import parse_expression
from varstack.engine.values.marks import Mark
from varstack.engine.values.value import TRUE, UNKNOWN

VARIABLES = {"unknown": UNKNOWN, "ephemeral": TRUE.with_marks(frozenset({Mark.EPHEMERAL, Mark.CONCEALED}))}


def outcome(case):
    try:
        value = value_of(str(case)) if case.kind is Kind.EXPRESSION else _variable(case)
        views = value_of(probe("var.subject"), {"subject": value})
        return Outcome(ACCEPTED, print_value(views), print_type(value.type))
    except DiagnosticError:
        return REFUSED
    except Exception as error:  # noqa: BLE001 (whatever else the engine raises is a finding)
        return Outcome(f"raised {error!r}")


def value_of(expression, variables=VARIABLES):
    """The expression's value where `var.unknown`, `var.ephemeral` and the files are as Terraform has them."""
    scope = Scope(Budget(), namespaces={"var": variables}, files=bundle())
    return evaluate(parse_expression(expression, "case.tf", Budget()), scope)


def _variable(case):
    module = load_module({"main.tf": case.declaration("v").encode()}, DEFAULT_LIMITS)
    resolution = resolve(
        module, Stored(), Inputs(files={"terraform.tfvars": case.assignment("v")}), Options()
    )
    if not resolution.valid:
        raise DiagnosticError(*resolution.diagnostics)
    return resolution.variables["v"].value
