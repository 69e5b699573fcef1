"""The `varstack` command, which fails on request, and tells when a request opens a file to write.

A request with the header `X-Fail` raises an exception that quotes the header and the data at hand.
"""

import os
import sys

from flask import has_request_context, request

from varstack.cli.main import main
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.store.crypto.keyring import Keyring


def fail_on_request(owner, name):
    method = getattr(owner, name)

    def failing(self, *arguments):
        if has_request_context() and (text := request.headers.get("X-Fail")):
            raise RuntimeError(text, arguments) from ValueError(text)
        return method(self, *arguments)

    setattr(owner, name, failing)


def tell_of_writes(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and has_request_context():
        print("a request opened a file for writing", file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    fail_on_request(ResolvedModule, "verdict_with")
    fail_on_request(Keyring, "seal")
    sys.addaudithook(tell_of_writes)
    main()
