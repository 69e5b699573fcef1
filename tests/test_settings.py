import re
from dataclasses import fields
from ipaddress import ip_network

import pytest

from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.programs import ROOT
from varstack.engine.limits import LIMIT_NAMES
from varstack.settings import Settings, SetupError, read_settings


def test_an_empty_variable_counts_as_unset():
    assert read_settings({"VARSTACK_DATABASE_URL": " ", "VARSTACK_MAX_NESTING": ""}) == read_settings({})


def test_settings_are_read_by_their_kind():
    settings = read_settings(
        {
            "VARSTACK_MAX_NESTING": "7",
            "VARSTACK_READ_LOG_DAYS": "0",
            "VARSTACK_LOG_LEVEL": "WARNING",
            "VARSTACK_TRUSTED_PROXIES": "10.0.0.0/8, ::1",
        }
    )
    assert (settings.limits.nesting, settings.read_log_days, settings.log_level) == (7, 0, "warning")
    assert settings.trusted_proxies == (ip_network("10.0.0.0/8"), ip_network("::1"))
    assert settings.data_dir.is_absolute()


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"MAX_NESTING": "0"}, "VARSTACK_MAX_NESTING"),
        ({"MAX_REQUEST_BYTES": "10MB"}, "VARSTACK_MAX_REQUEST_BYTES"),
        ({"READ_LOG_DAYS": "-1"}, "VARSTACK_READ_LOG_DAYS"),
        ({"LOG_LEVEL": "loud"}, "VARSTACK_LOG_LEVEL"),
        ({"TRUSTED_PROXIES": "proxy.internal"}, "VARSTACK_TRUSTED_PROXIES"),
        ({"KEYS": "hunter2", "KEYS_FILE": "keys"}, "only one"),
        ({"ADMIN_TOKEN": "hunter2"}, "32 characters"),
        ({"ADMIN_TOKEN": "hunter2 " * 5}, "no spaces"),
        ({"DATABASE_URL": "mysql://me:hunter2@db/x"}, "postgresql://"),
        ({"DATABASE_URL": "postgres://me:hunter2@db/x"}, "VARSTACK_KEYS"),
    ],
)
def test_a_setting_that_cannot_be_meant_is_named_and_no_secret_is_quoted(given, named):
    with pytest.raises(SetupError, match=named) as refusal:
        read_settings({f"VARSTACK_{name}": value for name, value in given.items()})
    assert "hunter2" not in str(refusal.value)


def test_the_repr_has_no_secret():
    secrets = {"KEYS": KEY, "ADMIN_TOKEN": ADMIN_TOKEN, "DATABASE_URL": "postgres://me:hunter2@db/x"}
    shown = repr(read_settings({f"VARSTACK_{name}": value for name, value in secrets.items()}))
    assert not [secret for secret in (KEY, ADMIN_TOKEN, "hunter2") if secret in shown]


def test_every_setting_is_in_the_manual():
    documented = set(re.findall(r"^\| `VARSTACK_(\w+)`", (ROOT / "docs/operating.md").read_text(), re.M))
    names = {field.name for field in fields(Settings)} | {f"max_{name}" for name in LIMIT_NAMES}
    assert documented == {name.upper() for name in names - {"limits"}}
