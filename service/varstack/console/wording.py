"""Plain words for the service's codes."""

from http import HTTPStatus

# Each is followed by the name of what it was done to.
_ACTIONS = {
    "module.upload": "Uploaded",
    "environment.create": "Created environment",
    "environment.update": "Changed settings of",
    "environment.delete": "Deleted environment",
    "set.create": "Created",
    "set.update": "Changed",
    "set.delete": "Deleted",
    "set.import": "Imported into",
    "set.rollback": "Rolled back",
    "set.purge": "Purged values of",
    "outputs.publish": "Published outputs of",
    "outputs.withdraw": "Withdrew outputs of",
    "outputs.purge": "Purged outputs of",
    "rules.put": "Saved rules",
    "rules.delete": "Deleted rules",
    "token.create": "Created token",
    "token.revoke": "Revoked token",
    "issuer.put": "Saved issuer",
    "issuer.delete": "Deleted issuer",
    "secret_store.put": "Saved secret store",
    "secret_store.delete": "Deleted secret store",
    "webhook.put": "Saved webhook",
    "webhook.delete": "Deleted webhook",
    "proposal.open": "Opened proposal",
    "proposal.approve": "Approved proposal",
    "proposal.reject": "Rejected proposal",
    "proposal.withdraw": "Withdrew proposal",
    "proposal.stale": "Closed stale proposal",
    "proposal.expire": "Closed expired proposal",
    "keys.rotate": "Rotated the keys",
    "database.restore": "Restored the database",
    "tfvars": "Fetched",
    "resolve": "Looked at",
    "set.reveal": "Revealed a set of",
    "set.copy": "Copied values from",
}
# For a list to choose from, where no name follows.
_CHOICES = {
    "module.upload": "Uploaded a module",
    "environment.update": "Changed an environment",
    "set.create": "Created a set",
    "set.update": "Changed a set",
    "set.delete": "Deleted a set",
    "set.import": "Imported a file",
    "set.rollback": "Rolled a set back",
    "set.purge": "Purged a value",
    "outputs.publish": "Published outputs",
    "outputs.withdraw": "Withdrew outputs",
    "outputs.purge": "Purged outputs",
    "tfvars": "Fetched values",
    "resolve": "Looked at values",
    "set.reveal": "Revealed a set",
    "set.copy": "Copied values",
}
_PLANNED = {
    "Uploaded": "Uploads",
    "Created": "Creates",
    "Changed": "Changes",
    "Deleted": "Deletes",
    "Imported": "Imports",
    "Rolled": "Rolls",
    "Purged": "Purges",
    "Revoked": "Revokes",
    "Saved": "Saves",
}
_REASONS = {
    "never_applied": "It has never been applied.",
    "unfinished": "Its last apply has not finished.",
    "failed": "Its last apply failed.",
    "partial": "Its last apply covered only a part of it.",
    "destroyed": "It was destroyed.",
    "plan_not_recorded": "Its last apply was of a plan that is not on record.",
    "overridden": "Its last apply overrode stored values.",
    "values": "Its values have changed since its last apply.",
    "version": "Its version has changed since its last apply.",
    "outputs": "Its last apply published no outputs.",
    "upstream": "A module whose outputs it reads is to be applied first.",
    "code": "Its code has changed since its last apply.",
}
_TITLES = {
    HTTPStatus.UNAUTHORIZED: "You are signed out",
    HTTPStatus.FORBIDDEN: "You may not do that",
    HTTPStatus.NOT_FOUND: "Not found",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "That is too large",
    HTTPStatus.TOO_MANY_REQUESTS: "That was too many tries",
    HTTPStatus.INTERNAL_SERVER_ERROR: "Something went wrong on our side",
    HTTPStatus.SERVICE_UNAVAILABLE: "The service can't answer just now",
}
_EVENTS = {
    "change.applied": "A change was saved",
    "proposal.opened": "A proposal was opened",
    "proposal.closed": "A proposal was closed",
    "run.finished": "A run finished",
    "webhook.test": "A test",
}
_SETTINGS = {
    "inherits": "Inherits from",
    "heirs": "Open to",
    "uses": "Modules",
    "supplied": "Given by the pipeline",
    "record_inputs": "Recorded inputs",
    "expires_at": "Ends",
    "inheritable": "Descendants inherit it",
    "managed_by": "Kept in",
    "ca_cert": "CA certificates",
    "url": "URL",
}


def action_words(action: str, planned: bool = False) -> str:
    """What was done, or what a preview or a proposal would do."""
    verb, space, rest = _ACTIONS[action].partition(" ")
    return (_PLANNED.get(verb, verb) if planned else verb) + space + rest


def action_choice(action: str) -> str:
    return _CHOICES.get(action) or _ACTIONS[action]


def event_words(event: str) -> str:
    """A webhook's event."""
    return _EVENTS[event]


def reason_words(reason: str) -> str:
    """Why a pair needs an apply."""
    return _REASONS[reason]


def error_title(status: HTTPStatus) -> str:
    return _TITLES.get(status, "That didn't work")


def setting_words(setting: str) -> str:
    return _SETTINGS.get(setting) or setting[:1].upper() + (
        setting[1:] if " " in setting else setting[1:].replace("_", " ")
    )


FILTERS = {
    function.__name__: function
    for function in (action_words, action_choice, event_words, reason_words, error_title, setting_words)
}
