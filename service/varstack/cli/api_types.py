"""The API's types, as the command line sees them. They are declared in `api_types.pyi`, for mypy.

When the program runs each is a plain `dict`, so they cost nothing to import, on any version of Python.
"""


def __getattr__(name: str) -> type:
    if name.startswith("_"):
        raise AttributeError(name)
    return dict
