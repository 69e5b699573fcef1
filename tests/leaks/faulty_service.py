"""The `varstack` command, which fails on request, and tells when a request opens a file to write.

A request with the header `X-Fail` raises an exception that quotes the header and the data at hand.
"""

import os
import sys
from contextvars import ContextVar

from varstack.api.fast_path import FastPath
from varstack.cli.main import main
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.store.crypto.keyring import Keyring

_environ = ContextVar("environ", default=None)


def follow_requests():
    """Every request passes the shortcut, and some never reach Flask."""
    serve = FastPath.__call__

    def following(self, environ, start_response):
        token = _environ.set(environ)
        try:
            return serve(self, environ, start_response)
        finally:
            _environ.reset(token)

    FastPath.__call__ = following


def fail_on_request(owner, name):
    method = getattr(owner, name)

    def failing(self, *arguments):
        if text := (_environ.get() or {}).get("HTTP_X_FAIL"):
            raise RuntimeError(text, arguments) from ValueError(text)
        return method(self, *arguments)

    setattr(owner, name, failing)


def tell_of_writes(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and _environ.get():
        print("a request opened a file for writing", file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    follow_requests()
    fail_on_request(ResolvedModule, "validate_with")
    fail_on_request(Keyring, "seal")
    sys.addaudithook(tell_of_writes)
    main()
