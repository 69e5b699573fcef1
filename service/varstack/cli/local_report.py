"""Resolving a local module with no server."""

from typing import cast

from varstack.cli.api_types import InputsBody, Report
from varstack.cli.failures import CommandError
from varstack.cli.local_engine import as_documents, local_limits
from varstack.cli.local_module import LocalModule
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import EphemeralMode, Inputs, Options, Stored, Var, VarFile
from varstack.engine.resolution.resolver import resolve
from varstack.model import exact_json
from varstack.model.resolution.resolved_module import ValidationResult
from varstack.operations.views.base import encode
from varstack.operations.views.reports import report_view
from varstack.operations.views.values import Redactor


def local_report(
    local: LocalModule, inputs: InputsBody, ephemeral: str, allow_missing: bool, workspace: str | None
) -> Report:
    """What `POST /resolve` would give for this module and these inputs, redacted."""
    limits, mode = local_limits(), EphemeralMode(ephemeral)
    bundle, options = local.bundle, Options(mode, preview=True, limits=limits, workspace=workspace)
    try:
        module = load_module(bundle.files, limits, path=bundle.path, dialect=bundle.dialect)
        resolution = resolve(module, Stored(), _inputs(inputs), options)
    except DiagnosticError as failure:
        errors = as_documents(failure.diagnostics)
        raise CommandError(
            "invalid_module", f"{local.folder} is not a valid module", "", errors, str(local.folder)
        ) from None
    diagnostics = [
        diagnostic
        for diagnostic in resolution.diagnostics
        if not (allow_missing and diagnostic.code == DiagnosticCode.MISSING_REQUIRED)
    ]
    # An error of the preview is one of the module's own warnings too.
    told = {(diagnostic.code, diagnostic.range) for diagnostic in diagnostics}
    diagnostics += [
        diagnostic for diagnostic in module.diagnostics if (diagnostic.code, diagnostic.range) not in told
    ]
    view = report_view(ValidationResult(resolution, tuple(diagnostics)), Redactor(limits), mode)
    return cast(Report, exact_json.read_document(encode(view)))


def _inputs(inputs: InputsBody) -> Inputs:
    args = (Var(arg["var"]) if "var" in arg else VarFile(arg["var_file"]) for arg in inputs.get("args", ()))
    return Inputs(inputs.get("env_vars", {}), inputs.get("files", {}), tuple(args))
