"""What SARIF 2.1.0 and GitHub's code scanning require of a log."""

from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.sarif import sarif_log


def run_of(*diagnostics):
    [run] = sarif_log(diagnostics, "infra", "varstack.toml")["runs"]
    return run


def test_each_result_has_a_described_rule_and_a_companys_rules_are_told_apart():
    failed = make_diagnostic("error", "rule_failed", "it fails")
    run = run_of(
        failed | {"rule": "a"}, failed | {"rule": "b"}, make_diagnostic("warning", "not_checked", "x")
    )

    rules = run["tool"]["driver"]["rules"]
    assert [result["ruleId"] for result in run["results"]] == [
        "rule_failed/a",
        "rule_failed/b",
        "not_checked",
    ]
    assert {rule["id"] for rule in rules} == {result["ruleId"] for result in run["results"]}
    assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))


def test_a_path_is_a_uri_and_a_message_has_no_link_or_placeholder():
    where = {"file": "../my envs/é.tfvars", "line": 0, "column": 1, "end_line": 0, "end_column": 1}
    [result] = run_of(make_diagnostic("error", "syntax_error", "[a](b) {0}") | {"range": where})["results"]

    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20envs/%C3%A9.tfvars", 1)
    assert result["message"]["text"].startswith("[a]\\(b) {{0}}")


def test_past_githubs_limit_the_errors_are_kept(capsys):
    warnings = [make_diagnostic("warning", "unset_here", "x")] * 25_000
    results = run_of(*warnings, make_diagnostic("error", "cycle", "y"))["results"]

    assert (len(results), results[0]["level"]) == (25_000, "error")
    assert "25,000 of 25,001" in capsys.readouterr().err
