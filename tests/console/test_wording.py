import pytest

from varstack.console import wording
from varstack.model.audit.events import Action
from varstack.model.audit.reads import ReadAction
from varstack.model.runs.run import PendingReason
from varstack.model.webhooks.webhook import EventType


@pytest.mark.parametrize(
    ("words", "codes"),
    [
        (wording.action_words, [*Action, *ReadAction]),
        (wording.action_choice, [*Action, *ReadAction]),
        (wording.reason_words, PendingReason),
        (wording.event_words, EventType),
    ],
)
def test_every_code_has_words_of_its_own(words, codes):
    assert len({words(code) for code in codes}) == len(codes)
