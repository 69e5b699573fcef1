"""Connections to other programs, for the command line and the service alike: proxies, TLS and time-outs."""

import os
import ssl
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, NewConnectionError
from urllib3.util import Url, parse_url

CONNECT_SECONDS = 10


class ProxySettingError(ValueError):
    """A bad proxy setting. The message names it, and doesn't quote it: it may hold a password."""


class NotConnectedError(NewConnectionError):
    """A failure before any of the request was sent. `cause` is the socket's or TLS's own error."""

    def __init__(self, connection: HTTPConnection, cause: BaseException) -> None:
        super().__init__(connection, "no connection")
        self.cause = cause


def proxy_for(url: str) -> Url | None:
    """The proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in either case, choose."""
    parts = urlsplit(url)
    if not (os.environ.get(setting := f"{parts.scheme}_proxy") or os.environ.get(setting.upper())):
        return None
    # Imported here, because it is slow to import and most runs have no proxy.
    from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

    proxies = getproxies_environment()
    hosts = (parts.netloc, parts.hostname or "")
    if parts.scheme not in proxies or any(proxy_bypass_environment(host, proxies) for host in hosts):
        return None
    address = proxies[parts.scheme]
    with suppress(ValueError):
        proxy = parse_url(address if "://" in address else f"http://{address}")
        if proxy.scheme in ("http", "https") and proxy.host:
            return proxy
    raise ProxySettingError(f"{setting.upper()} is not an http:// or https:// address")


def tls_context(ca_file: str | None = None, ca_text: str | None = None) -> ssl.SSLContext:
    """A TLS context. With no CA given, it trusts SSL_CERT_FILE and SSL_CERT_DIR, or the system's CAs."""
    context = ssl.create_default_context(cafile=ca_file, cadata=ca_text)
    # From Python 3.13 on, this would refuse a CA made by plain `openssl req -x509`, which curl accepts.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def open_pool(proxy: Url | None, context: ssl.SSLContext | None) -> urllib3.PoolManager:
    """A connection pool. `context` is for https. A proxy's own certificate must come from a system CA."""
    if proxy:
        credentials = unquote(proxy.auth if ":" in proxy.auth else f"{proxy.auth}:") if proxy.auth else None
        pool: urllib3.PoolManager = urllib3.ProxyManager(
            proxy._replace(auth=None).url,
            proxy_headers=urllib3.make_headers(
                proxy_basic_auth=credentials and credentials.encode().decode("latin-1")
            ),
            proxy_ssl_context=tls_context() if proxy.scheme == "https" else None,
            ssl_context=context,
        )
    else:
        pool = urllib3.PoolManager(ssl_context=context)
    pool.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
    return pool


def cause_of(failure: BaseException) -> BaseException:
    """The failure without the ProxyError that urllib3 puts around whatever fails behind a proxy."""
    return failure.original_error if isinstance(failure, urllib3.exceptions.ProxyError) else failure


class _Connection(HTTPConnection):
    """A connection that tells a failed handshake or tunnel from a request that broke off halfway."""

    def connect(self) -> None:
        # Its time-out for connecting is also that for sending, which a large upload needs to be long.
        timeout = self.timeout
        self.timeout = min(timeout, CONNECT_SECONDS) if isinstance(timeout, int | float) else CONNECT_SECONDS
        try:
            super().connect()
        except (OSError, HTTPError, HTTPException) as failure:
            cause = failure.__cause__ if isinstance(failure, HTTPError) else None
            raise NotConnectedError(self, cause or failure) from None
        finally:
            self.timeout = timeout
        self.sock.settimeout(timeout)

    def request(self, *arguments: Any, **options: Any) -> None:
        # A server that refuses a body may answer and hang up before all of it is sent.
        with suppress(ssl.SSLEOFError):
            super().request(*arguments, **options)


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _TlsConnection
