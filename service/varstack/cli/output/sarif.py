"""Diagnostics as a SARIF 2.1.0 log, for code scanning."""

import posixpath
from collections.abc import Iterable
from urllib.parse import quote

from varstack import __version__
from varstack.cli.api_types import DiagnosticView
from varstack.cli.output.diagnostics import explanation, sources_of
from varstack.model.exact_json import Document

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif_log(diagnostics: Iterable[DiagnosticView], folder: str, default_file: str) -> Document:
    """The log. `folder` leads from git's top to the diagnostics' files.

    Code scanning drops a result that has no place, so such a one is put in `default_file`.
    """
    results = [_result(diagnostic, folder, default_file) for diagnostic in diagnostics]
    rules = [{"id": code} for code in sorted({result["ruleId"] for result in results})]
    driver = {"name": "varstack", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _result(diagnostic: DiagnosticView, folder: str, default_file: str) -> Document:
    places = [
        (source["file"], source["line"])
        for source in sources_of(diagnostic)
        if "file" in source and "line" in source
    ]
    if (where := diagnostic.get("range")) and not where["file"].startswith("<"):
        places.append((where["file"], where["line"]))
    first, *others = (
        {
            "physicalLocation": {
                "artifactLocation": {"uri": quote(posixpath.normpath(posixpath.join(folder, file)))},
                "region": {"startLine": max(line, 1)},
            }
        }
        for file, line in dict.fromkeys(places or [(default_file, 1)])
    )
    text = "\n".join([diagnostic["summary"], *explanation(diagnostic)])
    return {
        "ruleId": diagnostic["code"],
        "level": _LEVELS[diagnostic["severity"]],
        # A message's brackets could make a link, and its braces a placeholder.
        "message": {"text": text.replace("](", "]\\(").replace("{", "{{").replace("}", "}}")},
        "locations": [first],
        "relatedLocations": others,
    }
