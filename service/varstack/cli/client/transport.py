"""The settings with which requests are sent."""

from typing import NamedTuple

from varstack.cli.client.messages import Request, Response


class Transport(NamedTuple):
    """Sends requests. `timeout` is the longest silence, in seconds."""

    timeout: float
    retries: int
    ca_cert: str | None = None

    def send(self, request: Request, streamed: bool = False) -> Response:
        """The last answer, whatever its status. Raises CommandError if there is none."""
        # Imported here, because urllib3 is slow to import and some commands send nothing.
        from varstack.cli.client.sending import send

        return send(request, streamed, *self)
