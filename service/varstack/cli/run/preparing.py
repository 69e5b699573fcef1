"""From the command that the caller gave to the one that runs, with its environment."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from varstack.cli.client.service import connect
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.local_inputs import ENV_PREFIX, automatic_files, read_inputs
from varstack.cli.local_workspace import selected_workspace
from varstack.cli.output import github
from varstack.cli.output.diagnostics import show_diagnostics, warn
from varstack.cli.output.terminal import Styled, note
from varstack.cli.repository.toml_file import find_file, module_at
from varstack.cli.run.checkout import constants_in, dialect_in, root_alone, uses_hcp
from varstack.cli.run.command_line import CommandLine, parse_command_line
from varstack.cli.run.launching import Launch, exec_program
from varstack.cli.run.memfile import create_memfile
from varstack.cli.run.options import RunOptions
from varstack.cli.run.recording import RECORDED, Recorder
from varstack.cli.run.resolve_client import ResolveClient
from varstack.cli.run.subcommands import (
    Need,
    Subcommand,
    find_subcommand,
    find_terragrunt,
    is_named_terraform,
)
from varstack.cli.run.supervising import supervise
from varstack.cli.run.var_file import is_given, write_var_file
from varstack.cli.run.wrappers import behind_wrapper, guard, is_wrapper, may_hide_files, with_flags
from varstack.engine.bundle.dialects import Dialect
from varstack.model.exact_json import Document

if TYPE_CHECKING:
    from varstack.cli.run.checkout_values import RepositoryModule
    from varstack.cli.run.publishing import Publisher


class PreparedCommand(NamedTuple):
    """A command whose values have been fetched, with its recorder if it is a run.

    `launch` creates the var file, which lasts as long as the process that calls it. So it is called in the
    process that becomes Terraform.
    """

    launch: Callable[[], Launch]
    recorder: Recorder | None = None

    @classmethod
    def of(cls, launch: Launch) -> "PreparedCommand":
        return cls(lambda: launch)

    def execute(self) -> NoReturn:
        if self.recorder:
            supervise(self.launch, self.recorder)
        exec_program(*self.launch())


def prepare(words: Sequence[str], options: RunOptions) -> PreparedCommand:
    """Fetch what the command needs. Some imports wait until here, since a plain plan can do without."""
    if (program := find_terragrunt(words)) is not None:
        from varstack.cli.run import terragrunt

        return PreparedCommand.of(terragrunt.launch(words, program, options))
    if not (subcommand := find_subcommand(words)):
        return PreparedCommand.of(Launch(words, os.environ))
    if subcommand.need is not Need.NOTHING and is_wrapper(words, subcommand.program):
        return PreparedCommand.of(behind_wrapper(words, subcommand, options))
    return _with_values(words, subcommand, options)


def _with_values(words: Sequence[str], subcommand: Subcommand, options: RunOptions) -> PreparedCommand:
    need, folder = subcommand.need, subcommand.folder
    options = options._replace(dialect=options.dialect or subcommand.dialect or dialect_in(folder))
    dialect = Dialect(options.dialect or Dialect.TERRAFORM)
    if options.shadow:
        if need is Need.EVERY_VALUE:
            _shadow(words, subcommand, options)
        return PreparedCommand.of(Launch(words, os.environ))
    evaluates = need in (Need.EVERY_VALUE, Need.WHAT_THERE_IS)
    is_early = need is Need.CONSTANTS or (need is Need.STATE and dialect is Dialect.OPENTOFU)
    constants = constants_in(folder, dialect) if is_early and not options.always else []
    if not (evaluates or options.always or constants):
        return PreparedCommand.of(Launch(words, os.environ))
    if evaluates and uses_hcp(folder, dialect) and _runs_remotely(options):
        note(
            Styled(
                "varstack: the workspace runs remotely, and gets no stored value",
                "faint",
            )
        )
        return PreparedCommand.of(Launch(words, os.environ))
    line, options = parse_command_line(words, subcommand, os.environ), _with_pair(options, folder)
    if subcommand.name == "apply" and line.operands:
        return _for_saved_plan(line, subcommand, options)
    checkout = _repository_module(folder, options)
    resolver = _resolve_client(line, subcommand, options, checkout)
    if constants:
        return PreparedCommand(partial(_launch, line, _constant_values(constants, resolver), os.environ))
    # Unlike a prompt for a variable, the one for approval doesn't heed TF_INPUT. Those of `init` must stay.
    environ = {**os.environ, "TF_INPUT": "0"} if evaluates else os.environ
    tfvars, variables = resolver.tfvars(allow_missing=need is Need.WHAT_THERE_IS)
    flags, recorder = [], None
    if tfvars and need is Need.EVERY_VALUE and not subcommand.dialect and may_hide_files(words[0]):
        tfvars, flag = guard(tfvars, variables)
        flags.append(flag)
    if subcommand.name in RECORDED:
        code = checkout.code_digest(options.environment or "") if checkout else None
        recorder = Recorder.of_command(resolver, line, subcommand, options, code)
        recorder.publisher = partial(_publisher, line, options, checkout)
        line = line._replace(flags=[*line.flags, *recorder.added_flags])
    return PreparedCommand(partial(_launch, line, tfvars, environ, *flags), recorder)


def _runs_remotely(options: RunOptions) -> bool:
    """Whether HCP runs the workspace. A value sent there would beat its own, and be kept."""
    if os.environ.get("TF_FORCE_LOCAL_BACKEND") or options.execution == "local":
        return False
    if options.execution is None:
        summary = "this root uses HCP Terraform, and varstack can't tell where its workspace runs"
        detail = (
            "If its execution mode is Local, add --execution local, and it gets the stored values. "
            "Otherwise add --execution remote, and the command runs as typed."
        )
        raise CommandError("execution_unknown", summary, detail)
    return True


def _shadow(words: Sequence[str], subcommand: Subcommand, options: RunOptions) -> None:
    """Compare the command's values with varstack's. Nothing that fails here stops the command."""
    from varstack.cli.run import shadow

    folder = subcommand.folder
    try:
        line, options = parse_command_line(words, subcommand, os.environ), _with_pair(options, folder)
        if subcommand.name == "apply" and line.operands:
            return
        if not is_named_terraform(line.head[0]):
            detail = "Put `varstack run --shadow` inside the script."
            raise CommandError("script_unseen", f"{line.head[0]} starts Terraform out of sight", detail)
        if any(kind == "var_file" and not (folder / path).is_file() for kind, path in line.variables):
            raise CommandError(
                "invalid_arguments", "a var file is missing, or is a pipe that only Terraform may read"
            )
        typed = _resolve_client(line, subcommand, options._replace(local=True), None)
        # Terragrunt's own var files stay when its pipeline switches.
        if not options.unit:
            line = line._replace(variables=shadow.without_repositorys_files(folder, line.variables))
        if options.checkout == "compare" and not options.unit:
            options = options._replace(checkout="synced")
        shadow.compare(typed, _resolve_client(line, subcommand, options, _repository_module(folder, options)))
    except CommandError as failure:
        warn("shadow_failed", f"the values were not compared: {failure.message}", failure.detail)


def _constant_values(names: list[str], resolver: ResolveClient) -> str:
    # OpenTofu's key for the state may be ephemeral.
    variables = resolver.variables(names, "include" if resolver.body.get("dialect") == "opentofu" else "omit")
    return write_var_file(
        {name: variables[name]["value"] for name in names if name in variables and is_given(variables[name])}
    )


def _for_saved_plan(line: CommandLine, subcommand: Subcommand, options: RunOptions) -> PreparedCommand:
    from varstack.cli.run.applying import tfvars_for_plan
    from varstack.cli.run.plan_file import is_encrypted, read_plan

    # The plan holds its values, so it doesn't matter now whether the checkout's are the synced ones.
    options = options._replace(checkout="local" if options.checkout == "compare" else options.checkout)
    folder = subcommand.folder
    path, tfvars, resolver = folder / line.operands[0], "", None
    checkout = _repository_module(folder, options)
    if plan := read_plan(path):
        if plan.ephemerals or line.variables or automatic_files(folder) or github.on_github():
            resolver = _resolve_client(line, subcommand, options, checkout)
            tfvars = tfvars_for_plan(plan, resolver)
    elif is_encrypted(path):
        # Its key may come from any variable.
        resolver = _resolve_client(line, subcommand, options, checkout)
        tfvars, _ = resolver.tfvars()
    module = checkout.name if checkout else options.module or ""
    recorder = Recorder.of_saved_plan(resolver, options.environment or "", module, path)
    recorder.publisher = partial(_publisher, line, options, checkout)
    environ = {name: text for name, text in os.environ.items() if not name.startswith(ENV_PREFIX)}
    return PreparedCommand(partial(_launch, line, tfvars, {**environ, "TF_INPUT": "0"}), recorder)


def _publisher(line: CommandLine, options: RunOptions, checkout: "RepositoryModule | None") -> "Publisher":
    from varstack.cli.run.publishing import Publisher

    def launch(words: Sequence[str]) -> Launch:
        subcommand = find_subcommand(words)
        return _with_values(words, subcommand, options).launch() if subcommand else Launch(words, os.environ)

    return Publisher(line, launch, [*options.publish, *(checkout.publish if checkout else ())])


def _with_pair(options: RunOptions, folder: Path) -> RunOptions:
    """The options with both an environment and a module. Raises CommandError if one is not known."""
    options = options._replace(module=options.module or module_at(folder))
    for option in ("environment", "module"):
        if not getattr(options, option):
            detail = f"Name it with -{option[0]} before the command, or in VARSTACK_{option.upper()}."
            raise CommandError(f"missing_{option}", f"the values depend on the {option}", detail)
    return options


def _resolve_client(
    line: CommandLine, subcommand: Subcommand, options: RunOptions, checkout: "RepositoryModule | None"
) -> ResolveClient:
    client, folder = connect(), subcommand.folder
    body: Document = {
        field: given
        for field in ("environment", "module", "version", "revision", "dialect")
        if (given := getattr(options, field)) is not None
    }
    body["workspace"] = selected_workspace(folder, os.environ)
    # Terraform judges only the children that such a run touches, and a test may give them other values.
    destroys = line.is_on("destroy") or subcommand.name == "destroy"
    if line.is_targeted or destroys or subcommand.need is not Need.EVERY_VALUE:
        body["children"] = "skip"
    # Nor does it check the rules of a variable that no target reads.
    if line.is_targeted:
        body["validations"] = "skip"
    if checkout:
        body |= {
            "module": checkout.name,
            "checkout": checkout.document(body["environment"], options.checkout, bool(options.unit)),
        }
    explain = _add_module_files(body, folder, options) if options.local else None
    inputs = read_inputs(folder, os.environ, line.variables)
    script = None if is_named_terraform(line.head[0]) else line.head[0]
    return ResolveClient(client, body | inputs, folder, explain, script, options.dialect)


def _repository_module(folder: Path, options: RunOptions) -> "RepositoryModule | None":
    if not (path := find_file(Path(options.unit or folder))):
        return None
    from varstack.cli.run.checkout_values import find_repository_module

    return find_repository_module(path, options.module or "")


def _add_module_files(
    body: Document, folder: Path, options: RunOptions
) -> Callable[[ProblemError], None] | None:
    """Add the folder's module to the request. Gives the function that explains a refusal of its files."""
    try:
        from varstack.cli.local_engine import local_limits
        from varstack.cli.local_module import read_module
    except ModuleNotFoundError:
        # The one-file client has no parser with which to find the rest.
        body["module_files"], notes = root_alone(folder, Dialect(options.dialect or Dialect.TERRAFORM))
        explain = None
    else:
        local = read_module(folder, options.root, options.dialect, local_limits())
        body |= {"module_files": local.texts(), "module_path": local.bundle.path}
        body["dialect"], notes, explain = local.bundle.dialect.value, local.notes, local.explain
    if "children" not in body:
        show_diagnostics(notes)
    return explain


def _launch(line: CommandLine, tfvars: str, environ: Mapping[str, str], *flags: str) -> Launch:
    path, environ = create_memfile(tfvars) if tfvars else None, {**environ, **line.settings}
    # Not for Terraform itself, whose provisioners would pass the file on to any Terraform that they start.
    if path and not is_named_terraform(line.head[0]):
        environ = with_flags(environ, [*flags, f"-var-file={path}"])
    return Launch(line.words(path, *flags), environ)
