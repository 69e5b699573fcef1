"""Telling the service that a run begins, that it goes on, and how it ended."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from varstack.cli.api_types import StartedRun, VariableReport
from varstack.cli.client.service import Client, connect, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.output.diagnostics import show_diagnostics, warn
from varstack.cli.output.masking import is_secret
from varstack.cli.run.command_line import CommandLine
from varstack.cli.run.launching import find_program
from varstack.cli.run.options import RunOptions
from varstack.cli.run.plan_stamp import read_stamp, write_stamp
from varstack.cli.run.resolve_client import ResolveClient
from varstack.cli.run.subcommands import Subcommand, is_named_terraform
from varstack.model.exact_json import Document

if TYPE_CHECKING:
    from varstack.cli.run.publishing import Publisher

RECORDED = ("plan", "apply", "destroy", "refresh", "import")
_DETAILED = "detailed-exitcode"
_HAS_CHANGES = 2


class Recorder:
    """The client's side of one run's record.

    `added_flags` go on Terraform's command line, and `exit_status_for_caller` hides their effect.
    `publisher` makes what sends the outputs, which most plans can do without.
    """

    def __init__(self, client: Client, body: Document, folder: Path) -> None:
        self.added_flags: list[str] = []
        self.publisher: Callable[[], Publisher] | None = None
        self._run: StartedRun | None = None
        self._applied_plan: Path | None = None
        self._client = client
        self._body = body
        self._folder = folder
        self._id = ""
        self._starting = threading.Lock()
        self._has_tried = False
        # The exit statuses that tell whether the plan has changes.
        self._detailed_statuses: tuple[int, ...] = ()
        self._plan_path: Path | None = None
        self._earlier_plan: tuple[int, int] | None = None

    @classmethod
    def of_command(
        cls,
        resolver: ResolveClient,
        line: CommandLine,
        subcommand: Subcommand,
        options: RunOptions,
        code: str | None,
    ) -> "Recorder":
        """The recorder of a command that gets the values which the resolver has just fetched."""
        report, sent = resolver.report, resolver.body
        body = {
            "environment": sent["environment"],
            "module": sent["module"],
            "command": subcommand.name,
            "revision": report["revision"],
            "version": report["version"],
            "partial": line.is_targeted or line.is_on("refresh-only"),
            "destroys": line.is_on("destroy"),
            "code": code,
            "inputs": _inputs(report["variables"]),
            "local": options.local,
            "checkout": sent.get("checkout") if options.checkout == "local" else None,
        }
        if options.local and not options.has_generated_files:
            fields = {"files": "module_files", "path": "module_path", "dialect": "dialect"}
            body["local_module"] = {name: sent[field] for name, field in fields.items() if field in sent}
        body = {name: value for name, value in body.items() if value is not None}
        recorder = cls(resolver.client, body, subcommand.folder)
        if subcommand.name == "plan":
            recorder._watch_plan(line, subcommand.folder)
        return recorder

    @classmethod
    def of_saved_plan(
        cls, resolver: ResolveClient | None, environment: str, module: str, path: Path
    ) -> "Recorder":
        """The recorder of `apply PLAN`. There is a resolver only if the apply needs values."""
        variables = resolver.report["variables"] if resolver else {}
        body = {
            "environment": environment,
            "module": module,
            "command": "apply",
            "plan": read_stamp(path),
            "inputs": _inputs({name: entry for name, entry in variables.items() if entry["ephemeral"]}),
        }
        recorder = cls(resolver.client if resolver else connect(), body, path.parent)
        recorder._applied_plan = path
        return recorder

    def before_terraform(self) -> None:
        """Record the start of a run that can change the state. Raises CommandError if that fails."""
        if self._body["command"] != "plan":
            self._start()
        if self._applied_plan:
            self._try_outputs(self._applied_plan)

    def ensure_started(self) -> bool:
        """Record the start of a plan, which Terraform needn't wait for. Gives whether it is on record."""
        with self._starting:
            try:
                if not self._has_tried:
                    self._start()
            except CommandError as failure:
                detail = "If it is saved and applied, the module stays pending."
                warn("plan_not_recorded", f"this plan is not recorded: {failure.message}", detail)
        return bool(self._id)

    def heartbeat(self) -> None:
        # Whatever becomes of the service, Terraform goes on undisturbed.
        with suppress(CommandError):
            self._report("heartbeat", {})

    def finish(self, exit_status: int) -> None:
        """Stamp the saved plan, publish the outputs and record the end.

        A failure is only a warning, since Terraform has run.
        """
        if not self.ensure_started():
            return
        if self._plan_path and _file_version(self._plan_path) not in (None, self._earlier_plan):
            try:
                write_stamp(self._plan_path, self._id)
            except (OSError, ValueError):
                summary = f"the run's id could not be written into {self._plan_path}"
                warn("plan_not_recorded", summary, "An apply of that plan will leave the module pending.")
            if exit_status in (0, _HAS_CHANGES):
                self._try_outputs(self._plan_path)
        # Before the end is recorded, since an apply that has ended without publishing stops its readers.
        self._publish_outputs(exit_status == 0)
        try:
            is_detailed = exit_status in self._detailed_statuses
            publishes = bool(self._run and self._run.get("publishes"))
            self._report(
                "finish",
                {"exit_status": exit_status, "detailed_exitcode": is_detailed, "publishes": publishes},
            )
        except CommandError as failure:
            # A request that was sent again may find that its first try had arrived.
            if failure.code != "run_finished":
                self.warn_unfinished(exit_status, failure.message)

    def warn_unfinished(self, exit_status: int, cause: str) -> None:
        if not self._id:
            return
        flag = f" --{_DETAILED}" if exit_status in self._detailed_statuses else ""
        detail = f"To record it, run `varstack runs finish {self._id} --exit-status {exit_status}{flag}`."
        warn("run_not_recorded", f"the end of the run was not recorded: {cause}", detail)

    def exit_status_for_caller(self, exit_status: int) -> int:
        return 0 if self.added_flags and exit_status == _HAS_CHANGES else exit_status

    def _start(self) -> None:
        self._has_tried = True
        run = self._client.post(route("runs"), {**self._body, "commit": _commit(self._folder)})
        self._run, self._id = run, run["id"]
        show_diagnostics(run["diagnostics"])

    def _try_outputs(self, plan: Path) -> None:
        if (run := self._run) and run.get("has_readers") and self.publisher:
            try:
                self.publisher().try_plan(self._client, run, plan)
            except CommandError as failure:
                warn(
                    "readers_not_checked",
                    f"the plan's outputs were not tried on their readers: {failure.message}",
                )

    def _publish_outputs(self, succeeded: bool) -> None:
        if not ((run := self._run) and run.get("publishes") and (publisher := self.publisher)):
            return
        try:
            self._signed_in(lambda client: publisher().publish(client, run, succeeded))
        except CommandError as failure:
            command = f"varstack outputs publish -e {run['environment']} -m {run['module']}"
            detail = f"To publish what the state has now, run `terraform output -json | {command}`."
            warn("outputs_not_published", f"the outputs were not published: {failure.message}", detail)

    def _watch_plan(self, line: CommandLine, folder: Path) -> None:
        """Arrange to learn whether the plan has changes, and to stamp its file."""
        if line.flag_values.get("out"):
            self._plan_path = folder / line.flag_values["out"]
            self._earlier_plan = _file_version(self._plan_path)
        if _is_terraform_itself(line.head[0]):
            self.added_flags = [] if line.is_on(_DETAILED) else [f"-{_DETAILED}"]
            self._detailed_statuses = (0, _HAS_CHANGES)
        elif line.is_on(_DETAILED):
            self._detailed_statuses = (_HAS_CHANGES,)

    def _report(self, event: Literal["heartbeat", "finish"], body: Document) -> None:
        path = (
            route("runs", self._id, "finish") if event == "finish" else route("runs", self._id, "heartbeat")
        )
        self._signed_in(lambda client: client.post(path, body))

    def _signed_in(self, send: Callable[[Client], object]) -> None:
        try:
            send(self._client)
        except ProblemError as refusal:
            if refusal.code != "unauthorized":
                raise
            # A long apply can outlast the job's session.
            self._client = connect()
            send(self._client)


def _inputs(variables: Mapping[str, VariableReport]) -> Document:
    """The variables whose final values the pipeline gave. A secret's value is not sent."""
    inputs = {}
    for name, variable in variables.items():
        if (source := variable["source"]) and source["kind"] not in ("set", "default"):
            has_value = "value" in variable and not is_secret(variable)
            inputs[name] = {"kind": source["kind"], **({"value": variable["value"]} if has_value else {})}
    return inputs


def _commit(folder: Path) -> str | None:
    """The commit that is checked out, if git can tell. A run needs no git."""
    # Imported here, so that for a plan it happens while Terraform runs.
    from varstack.cli.repository import git

    with suppress(CommandError):
        return git.head_id(folder)
    return None


def _is_terraform_itself(word: str) -> bool:
    """Whether its exit status is Terraform's own. A script may turn a 2 into 0, as setup-terraform's does."""
    with suppress(OSError), (find_program(word) or Path(word)).open("rb") as file:
        return is_named_terraform(word) and file.read(2) != b"#!"
    return False


def _file_version(path: Path) -> tuple[int, int] | None:
    """What tells a file that was just written from one that was there before."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
