"""Views of published outputs."""

from collections.abc import Collection, Mapping
from datetime import datetime

from varstack.engine.limits import Limits
from varstack.model.outputs.outputs import NoValue, StoredOutput
from varstack.operations.views.base import View
from varstack.operations.views.values import Redactor, Shown


class OutputView(Shown, frozen=True, kw_only=True):
    """One output. A sensitive one is `redacted`, or has `published: false` if its value was not sent.

    `run` is the apply that published this value.
    """

    sensitive: bool
    published: bool = True
    purged: bool = False
    revision: int
    actor: str
    at: datetime
    run: str | None = None


class OutputsView(View, frozen=True):
    """What a module has published in an environment."""

    environment: str
    module: str
    outputs: dict[str, OutputView]


def outputs_view(
    pair: tuple[str, str], outputs: Mapping[str, StoredOutput], secret: Collection[str], limits: Limits
) -> OutputsView:
    """`secret` names those that the module declares sensitive."""
    redactor, views = Redactor(limits), {}
    for name, output in outputs.items():
        sensitive, stamp = output.sensitive or name in secret, output.stamp
        views[name] = OutputView(
            **redactor.fields(output.value, sensitive),
            sensitive=sensitive,
            published=output.content is not NoValue.NOT_SENT,
            purged=output.content is NoValue.PURGED,
            revision=stamp.revision,
            actor=stamp.actor,
            at=stamp.at,
            run=output.run,
        )
    return OutputsView(*pair, views)
