"""Opening a connection: directly or through a proxy, and for https with the CA that the settings name."""

import base64
import http.client
import os
import ssl
from urllib.parse import SplitResult, unquote, urlsplit

from varstack.cli.failures import CommandError


def split_url(url: str, setting: str) -> SplitResult:
    """Raises CommandError, which names the setting and doesn't quote the URL: it may hold a password."""
    try:
        parts = urlsplit(url)
        usable = url.isascii() and url.isprintable() and " " not in url and parts.port != 0
        if usable and parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna"):
            return parts
    except ValueError:
        pass
    raise CommandError(
        "invalid_setting",
        f"{setting} is not a valid URL",
        "It should look like https://host.example.com:8443.",
    )


def proxy_for(url: SplitResult) -> SplitResult | None:
    """The proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in either case, choose."""
    setting = f"{url.scheme}_proxy"
    if not (os.environ.get(setting) or os.environ.get(setting.upper())):
        return None
    # Imported here, because it is slow to import and most runs have no proxy.
    from urllib import request

    proxies = request.getproxies_environment()
    if url.scheme not in proxies or any(
        request.proxy_bypass_environment(host, proxies)  # type: ignore[attr-defined]
        for host in (url.netloc, url.hostname)
    ):
        return None
    address = proxies[url.scheme]
    proxy = split_url(address if "://" in address else f"http://{address}", setting.upper())
    if proxy.scheme != "http":
        detail = "Give its http:// address. What goes through it to an https service is still encrypted."
        raise CommandError("invalid_setting", f"{setting.upper()} names a proxy that speaks TLS", detail)
    return proxy


def proxy_headers(proxy: SplitResult) -> dict[str, str]:
    if proxy.username is None:
        return {}
    credentials = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}".encode()
    return {"Proxy-Authorization": f"Basic {base64.b64encode(credentials).decode()}"}


def make_connection(
    url: SplitResult, proxy: SplitResult | None, ca_cert: str | None, timeout: float
) -> http.client.HTTPConnection:
    """One that is not yet connected."""
    first = proxy or url
    host, port = first.hostname or "", _port(first)
    if url.scheme == "http":
        return http.client.HTTPConnection(host, port, timeout=timeout)
    connection = http.client.HTTPSConnection(host, port, timeout=timeout, context=_tls_context(ca_cert))
    if proxy:
        connection.set_tunnel(url.hostname or "", _port(url), proxy_headers(proxy))
    return connection


def _port(url: SplitResult) -> int:
    return url.port or (http.client.HTTPS_PORT if url.scheme == "https" else http.client.HTTP_PORT)


def _tls_context(ca_cert: str | None) -> ssl.SSLContext:
    """With no `ca_cert`, OpenSSL trusts SSL_CERT_FILE and SSL_CERT_DIR, or else the system's CAs."""
    try:
        return ssl.create_default_context(cafile=ca_cert)
    except OSError:
        summary = f"VARSTACK_CA_CERT names {ca_cert}, which is not a readable file of certificates"
        raise CommandError("invalid_setting", summary, "Give the path of a PEM file.") from None
