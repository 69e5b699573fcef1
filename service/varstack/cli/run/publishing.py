"""Publishing a module's outputs after an apply, and trying a saved plan's outputs on their readers."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from varstack.cli.api_types import StartedRun
from varstack.cli.client.service import Client, route
from varstack.cli.failures import CommandError, file_error
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.results import count_of
from varstack.cli.output.terminal import Styled, note
from varstack.cli.run.command_line import CommandLine
from varstack.cli.run.launching import Launch, without_credentials
from varstack.cli.run.subcommands import is_named_terraform
from varstack.cli.terraform_outputs import read_outputs, read_planned_outputs


@dataclass(frozen=True)
class Publisher:
    """Asks Terraform for one run's outputs, and sends them. Each method raises CommandError if it fails.

    `prepare` gives another Terraform command the values that it needs. `sensitive` has globs of the
    sensitive outputs to send.
    """

    line: CommandLine
    prepare: Callable[[Sequence[str]], Launch]
    sensitive: Sequence[str]

    def publish(self, client: Client, run: StartedRun, succeeded: bool) -> None:
        """Publish what the state has now. A whole destroy leaves none."""
        path = route("environments", run["environment"], "modules", run["module"], "outputs")
        if succeeded and run["command"] == "destroy" and not run["partial"]:
            outcome, done = client.delete(path, run=run["id"], impact="summary"), "withdrew the outputs"
        else:
            state = self.line.flag_values.get("state-out") or self.line.flag_values.get("state")
            text = self._terraform("output", "-json", *([f"-state={state}"] if state else []))
            outputs = read_outputs(text, self.sensitive)
            outcome = client.write("PUT", path, outputs, run=run["id"], succeeded=succeeded)
            done = f"published {count_of(sum('value' in output for output in outputs.values()), 'output')}"
        show_diagnostics(outcome["diagnostics"])
        if outcome["changed"]:
            note(Styled(f"varstack: {done} of {run['module']}, as revision {outcome['revision']}", "faint"))

    def try_plan(self, client: Client, run: StartedRun, plan: Path) -> None:
        """Warn of each reader that the plan's outputs would break."""
        path = route("environments", run["environment"], "modules", run["module"], "outputs")
        outputs = read_planned_outputs(self._terraform("show", "-json", str(plan.absolute())), self.sensitive)
        outcome = client.write("PUT", path, outputs, run=run["id"], succeeded=True, dry_run=True)
        show_diagnostics(outcome["diagnostics"])

    def _terraform(self, *arguments: str) -> str:
        """What the same program prints for another subcommand. That holds secrets, so it is never shown."""
        program = self.line.head[:-1]
        if not any(map(is_named_terraform, program)):
            raise CommandError("script_unseen", f"{program[0]} may do anything with other arguments")
        words, environ = self.prepare([*program, *arguments])
        # Those flags were meant for the run itself.
        kept = {name: text for name, text in without_credentials(environ).items() if name != "TF_CLI_ARGS"}
        try:
            ended = subprocess.run(
                words, env=kept, stdin=subprocess.DEVNULL, capture_output=True, close_fds=False, check=False
            )
        except OSError as failure:
            raise file_error(words[0], failure, "run") from None
        if ended.returncode:
            summary = f"`{Path(program[0]).name} {arguments[0]} -json` ended with {ended.returncode}"
            raise CommandError("terraform_failed", summary)
        return ended.stdout.decode(errors="replace")
