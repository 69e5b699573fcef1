"""Reading a repository's files of rules."""

from varstack.cli.api_types import DiagnosticView
from varstack.cli.local_engine import as_documents, local_limits
from varstack.cli.repository.config import Config
from varstack.cli.repository.rule_paths import find_rule_files
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.importing.decoding import decode_text
from varstack.model.rules.parsing import parse_rules


def read_rule_files(config: Config) -> tuple[dict[str, str], list[DiagnosticView]]:
    """The texts by path from the repository's top, and their problems."""
    files, problems = find_rule_files(config)
    texts: dict[str, str] = {}
    for path, data in files.items():
        try:
            texts[path] = decode_text(path, data)
        except DiagnosticError as failure:
            problems += as_documents(failure.diagnostics)
    try:
        parse_rules(texts, local_limits())
    except DiagnosticError as failure:
        problems += as_documents(failure.diagnostics)
    return texts, problems
