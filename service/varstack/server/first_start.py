"""What the service does and prints as it starts: the first admin token, the example, and its address."""

import shlex

from varstack.model.refusals import RefusalError
from varstack.operations.access.tokens import ensure_first_admin
from varstack.operations.context import Service
from varstack.server import example
from varstack.settings import Settings, SetupError
from varstack.store.database.connections import UnavailableError


def greet(service: Service, settings: Settings, url: str, with_example: bool) -> None:
    """Print the greeting. A new token is printed at once, so that a later failure can't lose it."""
    try:
        admin_token = ensure_first_admin(service, settings.admin_token)
    except RefusalError as failure:
        raise _failed("The first admin token cannot be stored.", failure) from None
    _say(f"varstack is at {url}")
    if admin_token:
        _say("The admin token is shown only this once. Keep it:")
        _say(f"  export VARSTACK_URL={shlex.quote(url)} VARSTACK_TOKEN={admin_token}")
    if with_example:
        try:
            _offer_example(service, url)
        except (RefusalError, OSError) as failure:
            raise _failed("The example cannot be loaded.", failure) from None
    print(flush=True)


def _offer_example(service: Service, url: str) -> None:
    if not example.load_example(service):
        _say("The example was not loaded, because the database is not empty.")
        return
    address = f"{url}/v1/environments/prod/modules/{example.MODULE}/tfvars"
    header = f"Authorization: Bearer {example.example_token(service)}"
    _say("Fetch the example's tfvars:")
    _say("  " + shlex.join(["curl", "-sS", "--fail-with-body", "-H", header, address]))


def _failed(what: str, failure: Exception) -> SetupError:
    return SetupError(f"{what} {failure.cause if isinstance(failure, UnavailableError) else failure}")


def _say(paragraph: str) -> None:
    print(f"\n{paragraph}", flush=True)
