"""The `varstack` command, in which a request can connect to nothing but the URL in `ONLY_URL`."""

import os
import sys
from urllib.parse import urlsplit

from flask import has_request_context

from varstack.cli.main import main

_ONLY = urlsplit(os.environ["ONLY_URL"])


def refuse_other_hosts(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect") and has_request_context():
        address = arguments[1] if event == "socket.connect" else arguments
        if tuple(address[:2]) != (_ONLY.hostname, _ONLY.port):
            raise RuntimeError("a request tried to reach another host")


if __name__ == "__main__":
    sys.addaudithook(refuse_other_hosts)
    main()
