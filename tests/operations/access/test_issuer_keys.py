import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from joserfc.jwk import ECKey

from tests.support.issuer import DISCOVERY, KEYS, Issuer, new_key
from varstack.providers.oidc import (
    FETCH_BURST,
    FETCH_INTERVAL_SECONDS,
    KEYS_FRESH_SECONDS,
    KEYS_USABLE_SECONDS,
)


@pytest.fixture(autouse=True)
def _trusted(api, issuer, clock):
    api.put("/issuers/ci", issuer.settings()).ok()


def test_keys_are_fetched_once_and_outlive_other_writes(api, issuer, log_in):
    log_in(issuer.jwt()).ok()
    api.environment("dev").ok()
    log_in(issuer.jwt()).ok()
    assert issuer.requests == [DISCOVERY, KEYS]


def test_a_new_key_works_at_once_even_after_a_made_up_one(issuer, log_in):
    log_in(issuer.jwt()).ok()
    log_in(issuer.jwt(new_key())).refused(401, "unauthorized")
    old, issuer.keys = issuer.keys[0], [new_key()]
    log_in(issuer.jwt()).ok()
    log_in(issuer.jwt(old)).refused(401, "unauthorized")


def test_a_key_with_no_id_rotates_too(issuer, log_in):
    for _ in range(2):
        issuer.keys = [ECKey.generate_key("P-256")]
        log_in(issuer.jwt()).ok()


def test_made_up_keys_cause_few_fetches_and_shut_nobody_out(issuer, log_in, clock):
    assert {log_in(issuer.jwt(new_key())).status for _ in range(30)} == {401, 429}
    assert issuer.requests.count(KEYS) == FETCH_BURST
    log_in(issuer.jwt()).ok()
    issuer.keys.append(new_key())
    clock.now += FETCH_INTERVAL_SECONDS
    log_in(issuer.jwt()).ok()


def test_a_forgery_under_a_known_id_causes_no_fetch(issuer, log_in):
    log_in(issuer.jwt()).ok()
    log_in(issuer.jwt(ECKey.generate_key("P-256", {"kid": issuer.keys[0].kid}))).refused(401, "unauthorized")
    assert issuer.requests.count(KEYS) == 1


def test_a_withdrawn_key_stops_working_once_the_keys_are_old(issuer, log_in, clock):
    jwt = issuer.jwt()
    log_in(jwt).ok()
    issuer.keys = [new_key()]
    clock.now += KEYS_FRESH_SECONDS
    log_in(jwt).refused(401, "unauthorized")


def test_known_keys_bridge_an_outage_but_not_for_ever(issuer, log_in, clock):
    log_in(issuer.jwt()).ok()
    issuer.documents[DISCOVERY] = None
    clock.now += KEYS_FRESH_SECONDS
    log_in(issuer.jwt()).ok()
    clock.now += KEYS_USABLE_SECONDS
    assert log_in(issuer.jwt()).refused(503, "issuer_unavailable").headers["Retry-After"]
    issuer.documents.clear()
    log_in(issuer.jwt()).ok()


@pytest.mark.parametrize(("member", "prefix"), [("issuer", "https"), ("jwks_uri", "ftp")])
def test_a_discovery_document_that_does_not_fit_is_not_followed(issuer, log_in, member, prefix):
    document = issuer.document(DISCOVERY)
    issuer.documents[DISCOVERY] = document | {member: document[member].replace("http", prefix)}
    assert member in log_in(issuer.jwt()).refused(401, "unauthorized")["detail"]
    assert issuer.requests == [DISCOVERY]


def test_unusable_keys_do_not_spoil_the_others(issuer, log_in):
    good, unusable = issuer.document(KEYS)["keys"], [7, {}, {"kty": "new"}, {"kty": "RSA", "n": 1}]
    issuer.documents[KEYS] = {"keys": unusable}
    log_in(issuer.jwt()).refused(503, "issuer_unavailable")
    issuer.documents[KEYS] = {"keys": unusable + good}
    log_in(issuer.jwt()).ok()


def test_a_private_certificate_is_trusted_only_as_ca_cert(api, log_in, tmp_path):
    key, name, now = new_key(), x509.Name.from_rfc4514_string("CN=issuer"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key, 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key.private_key, SHA256())
        .public_bytes(Encoding.PEM)
    )
    (tmp_path / "server.pem").write_bytes(certificate + key.as_pem(private=True))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    with Issuer(tls) as private:
        api.put("/issuers/ci", private.settings()).ok()
        assert "TLS" in log_in(private.jwt()).refused(503, "issuer_unavailable")["detail"]
        api.put("/issuers/ci", private.settings(ca_cert=certificate.decode())).ok()
        log_in(private.jwt()).ok()
