def test_it_lists_what_needs_a_plan(cli, company):
    since = str(company.head_revision())
    cli("tfvars", "-e", "staging", "-m", "app").ok()
    cli("set", "-e", "prod", "size=6").ok()

    assert cli("affected", "--since", since).ok().out.splitlines()[1].split() == ["prod", "app", "size"]
    assert [
        item["environment"] for item in cli("affected", "--since", "fetch", "--json").ok().json["items"]
    ] == ["prod"]
    assert cli("affected", "--since", "fetch", "-e", "staging").ok().out == "Nothing is affected.\n"
