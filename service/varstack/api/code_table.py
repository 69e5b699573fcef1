"""docs/diagnostics.md, from the registry of codes. `make codes` writes it."""

from varstack.engine.codes import DiagnosticCode

_HEAD = """\
# Diagnostics

<!-- `make codes` writes this page from service/varstack/engine/codes.py. -->

A diagnostic has a `severity`, a `code`, a `summary` and a `detail`. Where they apply, it also has the
`variable`, the `path` inside it, the value's `source`, a `range` in a file, the variable's `declaration`,
and a `suggestion` of the name that was meant. None quotes a sensitive or ephemeral value, a key inside one,
or input that could not be parsed. Whether an error occurs, and a secret's type, are not hidden.

An environment's `policy.errors` can make an error of each warning that has "yes" under Policy.

| Code | Severity | Policy | When |
| --- | --- | --- | --- |
"""


def page() -> str:
    rows = (
        f"| `{code}` | {code.severities} | {'yes' if code.in_policy else ''} | {code.meaning} |\n"
        for code in DiagnosticCode
    )
    return _HEAD + "".join(rows)


if __name__ == "__main__":
    print(page(), end="")
