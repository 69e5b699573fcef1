from varstack.engine.bundle.installed import InstalledModule


def test_a_source_is_recognised_with_its_query_percent_encoded_as_init_records_it():
    installed = InstalledModule("vpc", "", "git::ssh://git@example.com/org/repo.git?ref=vpc%2Fv1.2.0")

    assert installed.is_from("git@example.com:org/repo.git?ref=vpc/v1.2.0")
    assert not installed.is_from("git@example.com:org/repo.git?ref=vpc/v1.3.0")
