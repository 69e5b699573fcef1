"""What a request tells of the program that sent it."""

from flask import request

# The command line has named its Python ever since it began to send child modules whole.
_FIRST_RELEASE = "varstack/0.1.0"


def is_first_release() -> bool:
    """Its bundles may lack part of a child, and its `run` can't say that Terraform has `-target`."""
    return request.headers.get("User-Agent") == _FIRST_RELEASE
