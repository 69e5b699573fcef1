"""Taking the client's address from a proxy that the operator trusts."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from varstack.settings import Network


def behind_proxies(app: WSGIApplication, trusted: Sequence[Network]) -> WSGIApplication:
    def forwarded(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if hops := environ.get("HTTP_X_FORWARDED_FOR"):
            environ["REMOTE_ADDR"] = client_address(environ["REMOTE_ADDR"], hops, trusted)
        return app(environ, start_response)

    return forwarded if trusted else app


def client_address(peer: str, hops: str, trusted: Sequence[Network]) -> str:
    """The nearest address that isn't a trusted proxy's. What lies beyond it, the client wrote itself."""
    nearest = ip_address(peer)
    for hop in reversed(hops.split(",")):
        if not any(nearest in network for network in trusted) or not (farther := _address(hop)):
            break
        nearest = farther
    return str(nearest)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        # An IPv6 zone is free text, which must not reach the log.
        return ip_address(text.strip().partition("%")[0])
    except ValueError:
        return None
