from tests.support.programs import free_port

VAULT = ("secret-store", "set", "vault", "--kind", "vault-kv2", "--url")


def test_a_store_is_made_changed_shown_and_deleted(cli, api):
    made = cli(*VAULT, "http://127.0.0.1:1", "--role-id", "r", "--namespace", "a", stdin="hunter2\n").ok()
    cli("secret-store", "set", "vault", "--allow", "prod,dr=apps/prod,shared", "--namespace", "").ok()

    stored = api.get("/secret-stores/vault").json
    assert (stored["auth"]["method"], stored["namespace"]) == ("approle", None)
    assert stored["allow"] == [{"environments": ["prod", "dr"], "paths": ["apps/prod", "shared"]}]
    assert "vault vault-kv2 http://127.0.0.1:1 approle prod,dr=apps/prod,shared" in cli("secret-store").words
    assert cli("secret-store", "show", "vault", "--json").json == stored
    assert "hunter2" not in made.out + made.err + cli("secret-store", "show", "vault").ok().out
    cli("secret-store", "delete", "vault").ok()
    cli("secret-store", "show", "vault").failed("not_found")


def test_a_store_in_aws_has_the_services_credentials_until_it_is_given_others(cli, api):
    def method(*words, **options):
        return cli("secret-store", "set", "aws", *words, "--json", **options).ok().json["auth"]["method"]

    assert method("--kind", "aws-ssm", "--region", "eu-west-1") == "service"
    assert method("--access-key-id", "AKIAEXAMPLE", stdin="dummy") == "access_key"
    assert method("--timeout", 9) == "access_key"
    assert method("--role-arn", "arn:aws:iam::123456789012:role/varstack") == "role"
    assert method("--region", "us-east-1") == "role"
    assert method("--own-credentials") == "service"


def test_slips_are_named(cli):
    cli("secret-store", "set", "vault").misused()
    cli(*VAULT, "http://127.0.0.1:1").misused()
    cli(*VAULT, "http://127.0.0.1:1", "--token", "--role-id", "r").misused()
    cli(*VAULT, "http://127.0.0.1:1", "--token", "--allow", "prod").misused()
    cli(*VAULT, "http://127.0.0.1:1", "--token", stdin="").failed("missing_value")
    cli(*VAULT, "http://127.0.0.1:1", "--token", stdin="t").ok()
    cli("secret-store", "set", "vault", "--url", "http://127.0.0.1:2").failed("invalid_request")


def test_status_reads_the_secrets_when_asked(cli, company):
    cli(*VAULT, f"http://127.0.0.1:{free_port()}", "--token", "--allow", "prod=*", stdin="t").ok()
    cli("set", "-e", "prod", "session", "--secret-ref", "vault:a").failed("invalid_request")
    cli("set", "-e", "prod", "session", "--secret-ref", "vault:a#b", "--secret-version", 2).ok()

    cli("status").ok()
    cli("status", "--read-secrets").failed("secret_unreadable")
