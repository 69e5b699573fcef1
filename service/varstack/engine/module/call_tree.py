"""Following `module` blocks from the root to the folders of a bundle."""

import itertools
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field

from varstack.engine.bundle.installed import is_local
from varstack.engine.bundle.view import BundleView
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.limits import LimitError, Limits
from varstack.engine.module.call_rules import argument_errors
from varstack.engine.module.definitions import ModuleCall
from varstack.engine.module.deprecations import deprecated_uses
from varstack.engine.module.folder import Folder, read_child
from varstack.engine.module.static_module import CallPath, StaticModule

# For linking one definition of one call into the graph.
_STEPS_PER_MEMBER = 8
_UNCHECKED = "Its rules are not checked, and its outputs are unknown."


@dataclass(slots=True)
class CallTree:
    """The modules that a root calls, to any depth.

    `children` has every module, each parent before its children, with those of them that were read.

    `errors` are sure to stop Terraform. `notes` say which children were not read, and `warnings` are
    Terraform's own. `steps` is what the children took.
    """

    children: dict[StaticModule, dict[str, StaticModule]]
    errors: list[Diagnostic] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    steps: int = 0


def configuration_of(view: BundleView, location: str) -> dict[str, bytes]:
    return {posixpath.basename(name): data for name, data in view.configuration(location).items()}


def follow_calls(
    root: StaticModule, view: BundleView, limits: Limits, chosen: Mapping[CallPath, str]
) -> CallTree:
    """Build the tree of calls. `chosen` has the folders of the calls whose source is computed."""
    follower, pending = _Follower(view, limits, chosen), [root]
    tree = follower.tree
    while pending:
        parent = pending.pop()
        followed = {name: follower.follow(parent, call) for name, call in parent.folder.calls.items()}
        children = tree.children[parent] = {name: child for name, child in followed.items() if child}
        if children:
            tree.warnings += deprecated_uses(parent, children)
        pending += reversed(children.values())
    return tree


class _Follower:
    def __init__(self, view: BundleView, limits: Limits, chosen: Mapping[CallPath, str]) -> None:
        self.tree = CallTree({})
        self._view, self._limits, self._chosen = view, limits, chosen
        self._folders: dict[str, Folder | None] = {}
        self._calls = itertools.count(1)

    def follow(self, parent: StaticModule, call: ModuleCall) -> StaticModule | None:
        """The child, or None once the tree says why it was not read."""
        path = (*parent.path, call.name)
        if call.source is None:
            location = self._chosen.get(path)
        else:
            location = self._view.child(parent.location, ".".join(path), call.source)
        if location is None:
            self._note(parent, call, _how_to_get(call))
        elif (count := next(self._calls)) > self._limits.module_calls:
            if count == self._limits.module_calls + 1:
                summary, where = "the modules make too many calls", parent.place(call.range)
                self.tree.errors += self._limits.exceeded("module_calls", summary, where).diagnostics
        elif too_deep := self._too_deep(parent, call, location):
            self.tree.errors.append(too_deep)
        elif folder := self._read(parent, call, location):
            child = StaticModule(folder, location, path, parent, call)
            if not (errors := self._errors(parent, call, child)):
                return child
            self.tree.errors += errors
        return None

    def _too_deep(self, parent: StaticModule, call: ModuleCall, location: str) -> Diagnostic | None:
        """An error if the calls nest too deeply, as when a local source leads back to a caller."""
        summary = "the modules are nested too deeply" if len(parent.path) >= self._limits.module_depth else ""
        caller: StaticModule | None = parent
        step: ModuleCall | None = call
        while caller and step and is_local(step.source or ""):
            if self._view.shortest(caller.location) == self._view.shortest(location):
                summary = (
                    f"{parent.address('module', call.name)} calls a module that leads to it, without end"
                )
            step, caller = caller.call, caller.parent
        where = parent.place(call.range)
        return self._limits.exceeded("module_depth", summary, where).diagnostics[0] if summary else None

    def _read(self, parent: StaticModule, call: ModuleCall, location: str) -> Folder | None:
        """Read a child's folder.

        It is charged for even if it was parsed before, so that all roots cost alike.
        """
        tree, limits = self.tree, self._limits
        reason = f"The children are too large to read. {limits.stated('evaluation_steps')}"
        if location not in self._folders and tree.steps <= limits.evaluation_steps:
            try:
                child = read_child(configuration_of(self._view, location), self._view.dialect, limits)
            except LimitError as error:
                child, reason = None, f"It passes a limit: {error}. {error.diagnostics[0].detail}"
            tree.steps += child.steps if child else limits.evaluation_steps // 2
            self._folders[location] = child
        if (folder := self._folders.get(location)) and tree.steps <= limits.evaluation_steps:
            tree.steps += _STEPS_PER_MEMBER * len(folder.members)
            return folder
        self._note(parent, call, reason, DiagnosticCode.CHILD_NOT_CHECKED)
        return None

    def _errors(self, parent: StaticModule, call: ModuleCall, child: StaticModule) -> list[Diagnostic]:
        folder = child.folder
        if folder.errors:
            return [child.placed(error) for error in folder.errors]
        return list(argument_errors(parent, call, child, self._view.dialect))

    def _note(
        self,
        parent: StaticModule,
        call: ModuleCall,
        reason: str,
        code: DiagnosticCode = DiagnosticCode.CHILD_NOT_READ,
    ) -> None:
        severity = Severity.INFO if code is DiagnosticCode.CHILD_NOT_READ else Severity.WARNING
        address, where = parent.address("module", call.name), parent.place(call.range)
        summary, detail = f"{address} was not read", f"{_UNCHECKED} {reason}"
        self.tree.notes.append(Diagnostic(severity, code, summary, detail, range=where, address=address))


def _how_to_get(call: ModuleCall) -> str:
    """Advice on how to get the child. It never quotes a remote source, which may hold a password."""
    if call.source is None:
        return "Its source is computed: it is read where the values name a folder of the bundle."
    if is_local(call.source):
        return "Its folder is not in the bundle. Push the module from a folder or --root that holds both."
    return "It is remote. Run `terraform init`, and push the module again."
