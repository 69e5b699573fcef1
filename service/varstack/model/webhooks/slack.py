"""A notice as a Slack message. What users wrote goes only where Slack looks for no mention or link."""

from varstack.model.review.proposal import ProposalState
from varstack.model.webhooks.notices import ChangeData, Notice, ProposalData, RunData

# Slack takes 3,000 characters in a section, and an escape makes five of one.
_LONGEST_TEXT = 580
_MOST_LISTED = 8
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def slack_message(notice: Notice, console_url: str) -> dict[str, object]:
    data = notice.data
    if isinstance(data, ChangeData):
        title, path = f"Revision {data.revision}", f"/revisions/{data.revision}"
        headline = f"{title} was {'an emergency change' if data.emergency else 'saved'}"
        lines = _change_lines(data)
    elif isinstance(data, ProposalData):
        title, path = f"Proposal {data.id}", f"/proposals/{data.id}"
        headline, lines = f"{title} {_FATES[data.state]}", _proposal_lines(data)
    elif isinstance(data, RunData):
        title, path = f"{data.module} in {data.environment}", f"/environments/{data.environment}"
        headline = f"{title}: the {'partial ' * data.partial}{data.command} {data.status}"
        values = "a plan that is not on record" if data.revision is None else f"revision {data.revision}"
        lines = [f"{data.actor} ran it with the values of {values}. Its id is {data.id}."]
    else:
        title, path = "This webhook", "/"
        headline, lines = f"{title} works", [f"{data.actor} sent a test."]
    link = f"<{(console_url + path).translate(_ESCAPES)}|{title}>"
    heading = {"type": "mrkdwn", "text": f"*{link}{headline.removeprefix(title)}*", "verbatim": True}
    return {
        "text": f"varstack: {headline}",
        "blocks": [
            {"type": "section", "text": text} for text in (heading, *map(_plain, filter(None, lines)))
        ],
        "unfurl_links": False,
    }


_FATES = {
    ProposalState.OPEN: "waits for review",
    ProposalState.APPLIED: "was approved and applied",
    ProposalState.REJECTED: "was rejected",
    ProposalState.WITHDRAWN: "was withdrawn",
    ProposalState.STALE: "is stale, and was closed",
    ProposalState.EXPIRED: "has expired",
}


def _change_lines(data: ChangeData) -> list[str | None]:
    place = f" in {_listed(data.environments)}" if data.environments else ""
    approval = f" {_listed(list(data.approvers))} approved it." if data.approvers else ""
    effects = [
        f"• {pair.module} in {pair.environment}: {_listed(pair.variables) or 'a new version'}"
        for pair in data.affected[:_MOST_LISTED]
    ]
    if len(data.affected) > _MOST_LISTED:
        effects.append(f"• and {len(data.affected) - _MOST_LISTED:,} more modules")
    return [
        f"{data.actor} {'forced' if data.forced else 'made'} a change{place}.{approval}",
        data.message,
        "\n".join(effects) or "No module's values changed.",
    ]


def _proposal_lines(data: ProposalData) -> list[str | None]:
    kind = "a forced change" if data.forced else "a change"
    closer = f" {data.closed_by} closed it." if data.closed_by else ""
    return [f"{data.author} proposed {kind} for {_listed(data.environments)}.{closer}", data.message]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _plain(text: str) -> dict[str, object]:
    clipped = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
    return {"type": "plain_text", "text": clipped.translate(_ESCAPES), "emoji": False}
