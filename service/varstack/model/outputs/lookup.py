"""Finding the output that `output.MODULE.NAME` means in an environment."""

from collections.abc import Sequence
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity, Source, SourceKind
from varstack.engine.expressions import OutputName
from varstack.engine.module.definitions import Output
from varstack.engine.resolution.inputs import OutputValue
from varstack.engine.suggestions import nearest
from varstack.engine.values.value import UNKNOWN, unknown
from varstack.model.environments.environment import Environment
from varstack.model.names import LATEST
from varstack.model.outputs.outputs import NoValue, StoredOutput
from varstack.model.state import State


def producer_of(state: State, members: Sequence[Environment], module: str) -> Environment | None:
    """The nearest of a lineage that uses the module. One with no pins counts once it has published.

    A module that is used but not applied yet hides an ancestor's, whose outputs would be another network's.
    """
    for member in reversed(members):
        uses = member.settings.uses
        if module in uses or (not uses and state.outputs(member.name, module)):
            return member
    is_served = members[-1].may_fetch(module) and state.module_version(module, LATEST)
    return members[-1] if is_served else None


def produced_output(state: State, producer: Environment, name: OutputName) -> OutputValue:
    """The output of a module in the environment that uses it, held to what that version declares."""
    version = state.module_version(name.module, producer.version_of(name.module))
    module = state.known_module(version) if version else None
    declared = module.outputs.get(name.name) if module else None
    if module and not declared:
        summary = f"{version}, which {producer.name} uses, doesn't declare that output"
        return _undeclared(name, summary, "", nearest(name.name, module.outputs))
    stored = state.outputs(producer.name, name.module).get(name.name)
    if stored and stored.content is not NoValue.NOT_SENT:
        return _published(producer.name, name, stored, declared)
    is_secret = bool(stored or (declared and declared.sensitive))
    detail = f"Apply {name.module} there with the role deployer, or use `varstack outputs publish`."
    if is_secret:
        detail += (
            f" A sensitive output is sent only with --publish {name.name}, or `publish` in varstack.toml."
        )
    summary = f"{name.module} has not published it in {producer.name}"
    problem = Diagnostic(Severity.INFO, DiagnosticCode.OUTPUT_NOT_PUBLISHED, summary, detail)
    value = unknown(declared.type.without_optional()) if declared else UNKNOWN
    identity = f"{producer.name}/{name} not published as {value.type} {is_secret}"
    return OutputValue(name, identity, value.conceal() if is_secret else value, producer.name, None, problem)


def unproduced_output(state: State, members: Sequence[Environment], name: OutputName) -> OutputValue:
    """An output of a module that none of the lineage uses."""
    used = {module for member in members for module in member.settings.uses}
    suggestion = nearest(name.module, used) or next(
        (module for module in sorted(used) if module.endswith(f".{name.module}")), None
    )
    if state.may_be_elsewhere(name.module) and not (suggestion and "." not in name.module):
        summary = f"{name.module} is not in this repository, so that is not checked here"
        detail = "`varstack sync --dry-run` checks it."
        note = Diagnostic(Severity.INFO, DiagnosticCode.OUTPUT_NOT_PUBLISHED, summary, detail)
        return OutputValue(name, f"{name} elsewhere", UNKNOWN, problem=note)
    summary = f'neither {members[-1].name} nor an ancestor uses a module "{name.module}"'
    return _undeclared(name, summary, "" if suggestion else "Add it to the environment's uses.", suggestion)


def has_secret_outputs(state: State, environment: str) -> bool:
    """Whether a module that it uses has published a sensitive output, which its descendants can read."""
    uses = state.require_environment(environment).settings.uses
    outputs = (output for module in uses for output in state.outputs(environment, module).values())
    return any(output.sensitive and output.content is not NoValue.NOT_SENT for output in outputs)


def _published(
    environment: str, name: OutputName, stored: StoredOutput, declared: Output | None
) -> OutputValue:
    stamp, is_secret = stored.stamp, stored.sensitive or bool(declared and declared.sensitive)
    value = stored.value
    if stored.content is NoValue.UNKNOWN and declared:
        value = unknown(declared.type.without_optional())
    source = Source(SourceKind.OUTPUT, name.module, environment=environment, run=stored.run)
    return OutputValue(
        name,
        f"{environment}/{name}@{stamp.revision} {is_secret}",
        value.conceal() if is_secret else value,
        environment,
        replace(source, revision=stamp.revision, actor=stamp.actor, at=stamp.at),
        is_purged=stored.content is NoValue.PURGED,
    )


def _undeclared(name: OutputName, summary: str, detail: str, suggestion: str | None) -> OutputValue:
    code = DiagnosticCode.UNDECLARED_REFERENCE
    problem = Diagnostic(Severity.ERROR, code, summary, detail, suggestion=suggestion)
    return OutputValue(name, f"{name}: {summary} {suggestion}", UNKNOWN, problem=problem)
