"""Statuses for which the winning references are read, so that green means that the fetch works."""

import time
from dataclasses import replace

from varstack.engine.resolution.inputs import NO_INPUTS, Options
from varstack.model.resolution.resolved_module import ResolvedModule, ValidationResult
from varstack.model.resolution.resolver import Resolver
from varstack.model.secrets.references import disallowed, reference_errors, stored_name_of, winning_references
from varstack.operations.context import RequestContext
from varstack.operations.resolution.secrets import with_secrets
from varstack.operations.secrets.references import read_each, unreadable

# A page ends after the pair that passes this.
PAGE_SECONDS = 10


class SecretReading(Resolver):
    """A resolver that reads secrets. None of them is cached, or leaves in a diagnostic."""

    def __init__(self, context: RequestContext) -> None:
        super().__init__(context.snapshot, Options(limits=context.limits))
        self._context = context
        self._deadline = time.monotonic() + PAGE_SECONDS

    def is_spent(self) -> bool:
        return self.effort > self._context.limits.check_steps or time.monotonic() > self._deadline

    def validate(self, resolved_module: ResolvedModule) -> ValidationResult:
        allowed = {
            stored_name_of(assignment): (assignment, reference)
            for assignment, reference in winning_references(resolved_module)
            if not disallowed(self.state.secret_store(reference.store), stored_name_of(assignment), reference)
        }
        if not allowed:
            return super().validate(resolved_module)
        secrets, failures = read_each(self._context, {holder: pair[1] for holder, pair in allowed.items()})
        stored = with_secrets(
            resolved_module, {allowed[holder][0]: secret for holder, secret in secrets.items()}
        )
        result = resolved_module.validate_with(NO_INPUTS, stored)
        self.effort += result.resolution.effort
        errors = (
            replace(unreadable(holder, allowed[holder][1], failure), source=allowed[holder][0].source)
            for holder, failure in failures.items()
        )
        refused = reference_errors(self.state, resolved_module)
        return ValidationResult(result.resolution, (*result.diagnostics, *refused, *errors))
