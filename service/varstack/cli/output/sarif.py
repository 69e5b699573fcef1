"""Diagnostics as a SARIF 2.1.0 log, for code scanning."""

import posixpath
from collections.abc import Iterable
from urllib.parse import quote

from varstack import __version__
from varstack.cli.api_types import DiagnosticView
from varstack.cli.output.diagnostics import explanation, sources_of
from varstack.cli.output.terminal import note
from varstack.engine.codes import DiagnosticCode
from varstack.model.exact_json import Document

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_MEANINGS = {str(code): code.meaning for code in DiagnosticCode}
# GitHub refuses the whole of a log that has more.
_MOST_RESULTS = 25_000


def sarif_log(diagnostics: Iterable[DiagnosticView], folder: str, default_file: str) -> Document:
    """The log, with the errors first. `folder` leads from git's top to the diagnostics' files.

    Code scanning drops a result that has no place, so such a one is put in `default_file`.
    """
    ranked = sorted(diagnostics, key=lambda diagnostic: list(_LEVELS).index(diagnostic["severity"]))
    kept = ranked[:_MOST_RESULTS]
    if len(kept) < len(ranked):
        note(f"The log has the first {len(kept):,} of {len(ranked):,} results, since GitHub takes no more.")
    rules = {_rule_id(diagnostic): _descriptor(diagnostic) for diagnostic in kept}
    driver = {"name": "varstack", "version": __version__, "rules": [rules[name] for name in sorted(rules)]}
    results = [_result(diagnostic, folder, default_file) for diagnostic in kept]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _rule_id(diagnostic: DiagnosticView) -> str:
    """Each of a company's rules has an id of its own, so that two which fail at one line are two alerts."""
    return f"{diagnostic['code']}/{diagnostic['rule']}" if "rule" in diagnostic else diagnostic["code"]


def _descriptor(diagnostic: DiagnosticView) -> Document:
    title = diagnostic["code"].replace("_", " ").capitalize()
    meaning = {"text": _escaped(_MEANINGS.get(diagnostic["code"], f"{title}."))}
    return {
        "id": _rule_id(diagnostic),
        "shortDescription": {"text": f"{title}: {diagnostic['rule']}" if "rule" in diagnostic else title},
        "fullDescription": meaning,
        "help": meaning,
    }


def _result(diagnostic: DiagnosticView, folder: str, default_file: str) -> Document:
    places = [
        (source["file"], source["line"])
        for source in sources_of(diagnostic)
        if "file" in source and "line" in source
    ]
    if (where := diagnostic.get("range")) and not where["file"].startswith("<"):
        places.append((where["file"], where["line"]))
    lines = dict.fromkeys(
        (quote(posixpath.normpath(posixpath.join(folder, file)), errors="surrogateescape"), max(line, 1))
        for file, line in places or [(default_file, 1)]
    )
    # With no `endColumn`, a region runs to the end of its line.
    first, *others = (
        {
            "physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": line, "startColumn": 1, "endLine": line},
            }
        }
        for uri, line in lines
    )
    return {
        "ruleId": _rule_id(diagnostic),
        "level": _LEVELS[diagnostic["severity"]],
        "message": {"text": _escaped("\n".join([diagnostic["summary"], *explanation(diagnostic)]))},
        "locations": [first],
        "relatedLocations": others,
    }


def _escaped(text: str) -> str:
    """A message's brackets could make a link, and its braces a placeholder."""
    return text.replace("](", "]\\(").replace("{", "{{").replace("}", "}}")
