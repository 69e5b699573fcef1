"""Resolving a local module with no server."""

from varstack.cli.failures import CommandError
from varstack.cli.local_engine import as_documents, local_limits
from varstack.cli.local_module import LocalModule
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import EphemeralMode, Inputs, Options, Stored, Var, VarFile
from varstack.engine.resolution.resolver import resolve
from varstack.model import exact_json
from varstack.model.exact_json import Document
from varstack.model.resolution.resolved_module import ValidationResult
from varstack.operations.views.base import encode
from varstack.operations.views.reports import report_view
from varstack.operations.views.values import Redactor


def local_report(
    local: LocalModule, inputs: Document, ephemeral: str, allow_missing: bool, workspace: str | None
) -> Document:
    """What `POST /resolve` would give for this module and these inputs, redacted."""
    limits, mode = local_limits(), EphemeralMode(ephemeral)
    bundle, options = local.bundle, Options(mode, preview=True, limits=limits, workspace=workspace)
    try:
        module = load_module(bundle.files, limits, path=bundle.path, dialect=bundle.dialect)
        resolution = resolve(module, Stored(), _inputs(inputs), options)
    except DiagnosticError as failure:
        found = as_documents(failure.diagnostics)
        raise CommandError(
            "invalid_module", f"{local.folder} is not a valid module", "", found, str(local.folder)
        ) from None
    diagnostics = [
        each
        for each in resolution.diagnostics
        if not (allow_missing and each.code == DiagnosticCode.MISSING_REQUIRED)
    ]
    # An error of the preview is one of the module's own warnings too.
    told = {(each.code, each.range) for each in diagnostics}
    diagnostics += [each for each in module.diagnostics if (each.code, each.range) not in told]
    view = report_view(ValidationResult(resolution, tuple(diagnostics)), Redactor(limits), mode)
    return dict(exact_json.read_document(encode(view)))


def _inputs(inputs: Document) -> Inputs:
    args = (
        Var(each["var"]) if "var" in each else VarFile(each["var_file"]) for each in inputs.get("args", ())
    )
    return Inputs(inputs.get("env_vars", {}), inputs.get("files", {}), tuple(args))
