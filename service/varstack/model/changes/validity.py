"""Whether a module is valid after a write, of which only a part was judged."""

from collections.abc import Hashable
from typing import Protocol

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic
from varstack.model.resolution.basis import Basis
from varstack.model.resolution.batch import BatchResolver, Use
from varstack.model.resolution.contrasts import Contrast, Contrasts, added_diagnostics, input_of, is_costly

_OF_UNUSED_NAMES = frozenset({DiagnosticCode.ORPHANED_VALUE, DiagnosticCode.NEVER_DECLARED})


class ValidBases(Protocol):
    """For each module of an environment, the last stored basis on which it was found valid."""

    def get(self, environment: str, module: str) -> Basis | None: ...

    def put(self, environment: str, module: str, basis: Basis) -> None: ...


class Validity:
    """It looks for the errors that were there before. `stored` resolves that state, on an effort of its own.

    Where a module was found valid earlier, only what has changed since is judged.
    """

    def __init__(self, stored: BatchResolver, contrasts: Contrasts, known: ValidBases | None) -> None:
        self.stored = stored
        self._contrasts, self._known = contrasts, known
        self._sound: dict[Hashable, bool] = {}

    def has_errors_beyond(self, contrast: Contrast, environment: str, before: Use) -> bool:
        """Those that lie outside the contrast's part are still there after it."""
        errors = self._errors(environment, before)
        return bool(errors and added_diagnostics(contrast.old, errors, same_version=True))

    def _errors(self, environment: str, use: Use) -> tuple[Diagnostic, ...]:
        basis, errors, lasts = use.basis, tuple[Diagnostic, ...](), True
        earlier = self._known.get(environment, basis.version.module) if self._known else None
        if not (earlier and self._is_sound_since(earlier, use)):
            resolved = self.stored.resolved(
                use, declared_only=_OF_UNUSED_NAMES.isdisjoint(basis.policy.errors)
            )
            errors = tuple(each for each in self.stored.judged(resolved).diagnostics if each.is_error)
            lasts = resolved.lasts
        if self._known and lasts and not errors:
            self._known.put(environment, basis.version.module, basis)
        return errors

    def _is_sound_since(self, earlier: Basis, use: Use) -> bool:
        part = self._contrasts.part_between(earlier, use.basis)
        if part is None or not part.variables:
            return part is not None
        if (key := input_of(use, part)) not in self._sound:
            resolved = self.stored.resolved(use, part)
            self._sound[key] = self.stored.judged(resolved).valid and not is_costly(resolved)
        return self._sound[key]
