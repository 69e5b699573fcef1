"""Gathering all that a secret could have been left in."""

import re
from contextlib import closing
from html import unescape
from urllib.parse import urlencode, urlsplit

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap
from sqlalchemy import select

from varstack.console import cookies
from varstack.settings import read_settings
from varstack.store.opening import open_store
from varstack.store.read_log import read_tables
from varstack.store.runs.inputs import decrypt_input
from varstack.store.state import tables

READS = (
    "/modules",
    "/modules/app/versions/latest",
    "/environments",
    "/environments/prod/sets?inherited=true",
    "/environments/prod/sets/main",
    "/environments/prod/sets/second/history",
    "/environments/prod/overrides",
    "/status",
    "/rules",
    "/lint",
    "/variables",
    *(f"/variables/{name}" for name in ("session", "password", "ports", "flagged", "key")),
    *(
        f"/{log}?limit=1000&format={form}"
        for log in ("audit", "audit/reads", "runs")
        for form in ("json", "csv", "ndjson")
    ),
    "/audit/verify",
    "/tokens",
    "/issuers",
    "/secret-stores",
    "/proposals",
    "/webhooks",
    "/webhooks/all/deliveries",
    "/affected?since=1",
    "/affected?since=apply",
    "/applied",
    "/diff?module=app&from=prod@applied&to=prod",
)
REVEALS = (
    "/environments/prod/sets/main?reveal=true",
    "/environments/prod/modules/app/tfvars?ephemeral=include",
)
PAGES_OF_A_KIND = 3


def ask_for_everything(api):
    """As every role that may not reveal, and as the admin without asking to."""
    head = api.head_revision()
    reader, writer = api.as_role("reader"), api.as_role("writer")
    outsiders = [api.as_role("publisher"), api.as_role("resolver", environments=["dev"])]
    for path in READS:
        api.get(path).ok()
    for caller in (reader, writer, *outsiders):
        for path in (*READS, *REVEALS):
            assert caller.get(path).status in (200, 403)
        assert caller.resolve("prod", "app", reveal=True).status == 403
    for revision in range(1, head + 1):
        reader.get("/environments/prod/sets", inherited=True, revision=revision)
        reader.get("/diff", module="app", to="prod", **{"from": f"prod@{revision}"})
        reader.resolve("prod", "app", revision=revision, ephemeral="include")
    assert reader.resolve("prod", "failing").status == 422
    writer.delete("/environments/prod/sets/main", dry_run=True, force=True).ok()
    copy = {"copy_of": {"environment": "prod", "set": "main", "variable": "password"}}
    writer.patch_set("prod/main", {"plain": copy, "ports": copy}, dry_run=True, force=True).ok()
    prying = 'variable "password" {\n  validation {\n    condition = var.password == ""\n'
    prying += "    error_message = nonsensitive(var.password)\n  }\n}\n"
    api.holding({"role": "publisher"}, {"role": "reader"}).upload("app", prying, "9", dry_run=True).ok()
    api.send("GET", "/metrics", {"Authorization": f"Bearer {api.token}"}, None).ok()
    _browse(writer)


def _browse(api):
    """Sign in to the console, and follow its links."""

    def cookie(answer):
        return {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]}

    door = api.send("GET", "/sign-in", {}, None)
    proof = re.search(rf'name="{cookies.PROOF_FIELD}" value="([^"]+)"', door.text)[1]
    form = urlencode({cookies.PROOF_FIELD: proof, "token": api.token})
    headers = cookie(door) | {"Content-Type": "application/x-www-form-urlencoded"}
    session = cookie(api.send("POST", "/sign-in", headers, form))
    pages = ["/"]
    for page in pages:
        for link in map(
            unescape, re.findall(r'href="(/(?!/)[^"#]*)', api.send("GET", page, session, None).text)
        ):
            alike = sum(urlsplit(known).path == urlsplit(link).path for known in pages)
            if link not in pages and alike < PAGES_OF_A_KIND:
                pages.append(link)
    assert any("/sets/main" in page for page in pages)


def stored_rows(environ):
    """Every table's rows as they are, since a database may compress them, and every encrypted row opened."""
    with closing(open_store(read_settings(environ))) as store:
        plain = [
            (f"table {table.name}", repr([tuple(row) for row in database.rows(select(table))]).encode())
            for database, owner in ((store.database, tables), (store.read_log.database, read_tables))
            for table in owner.metadata.tables.values()
        ]
        sealed = store.database.rows(select(tables.sealed).where(tables.sealed.c.key_id.is_not(None)))
        opened = [(f"decrypted row {row.revision}/{row.slot}", _opened(store, row)) for row in sealed]
        inputs = store.database.rows(select(tables.run_inputs))
        return plain, opened + [(f"input of {row.run}", decrypt_input(store, row).encode()) for row in inputs]


def _opened(store, row):
    """Without checking its tag, so that it needn't be known what the row belongs to."""
    key = aes_key_unwrap(store.keyring.require(row.key_id), row.wrapped_key)
    return Cipher(algorithms.AES(key), modes.GCM(bytes(12))).decryptor().update(row.ciphertext)
