"""Judging the modules that environments use, again only where something that they rest on has changed."""

from varstack.engine.resolution.inputs import Options
from varstack.model.environments import Environment
from varstack.model.layering import applying_to, layers
from varstack.model.sets import VariableSet
from varstack.model.survey import Survey
from varstack.operations.context import Call
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.overview import Status


class Statuses:
    """For one call. It checks no grant, and a status is the same whoever asks."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._survey = Survey(call.snapshot, Options(limits=call.limits))
        self._layers: dict[str, list[VariableSet]] = {}

    def is_spent(self) -> bool:
        """Whether the call has judged as much as one may. A status that was kept costs nothing."""
        return self._survey.effort > self._call.limits.check_steps

    def of(self, environment: Environment, module: str) -> Status:
        name, known, purge = environment.name, self._call.service.statuses, self._call.head.last_purge
        if name not in self._layers:
            self._layers[name] = layers(self._call.snapshot, name)
        version = self._survey.version(environment, module)
        # An upload can make a name sensitive with no new revision of its set.
        sets = tuple(
            (found.environment, found.name, found.stamp.revision, found.sensitive)
            for found in applying_to(module, self._layers[name])
        )
        key = (name, environment.settings.policy, module, version.version, sets)
        if cached := known.get(key, purge):
            return cached
        situation = self._survey.situation(environment, module)
        verdict = situation.verdict
        status = Status(name, module, version.version, verdict.valid, diagnostic_views(verdict.diagnostics))
        if not situation.lasts:
            return status
        return known.put(key, status, 1 + len(sets) + 4 * len(status.diagnostics), purge)
