import json

RULE = {"claims": {"groups": ["a", "b"]}, "grants": [{"role": "approver", "environments": ["prod"]}]}


def test_an_issuer_is_set_shown_sent_back_and_deleted(cli, tmp_path):
    file = tmp_path / "sso.json"
    file.write_text(
        json.dumps({"issuer": "https://sso.example.com", "client_id": "console", "rules": [RULE]})
    )
    cli("issuer", "set", "sso", file).failed("invalid_request")
    made = cli("issuer", "set", "sso", file, "--client-secret-file", "-", stdin="the-secret\n").ok()

    assert "rule approver in prod, if groups is a or b" in made.words
    assert "sso https://sso.example.com people 1 rule" in cli("issuer").ok().words
    shown = cli("issuer", "show", "sso", "--json").ok().out
    assert "the-secret" not in shown + made.out
    assert "Nothing to change" in cli("issuer", "set", "sso", "-", stdin=shown).ok().out
    cli("issuer", "set", "sso", "-", stdin="[]").failed("invalid_file")
    cli("issuer", "delete", "sso").ok()
    assert cli("issuer", "list").ok().words == ["No issuers."]
