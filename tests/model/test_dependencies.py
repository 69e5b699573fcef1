"""Which pairs a change reaches, and which of their variables."""

import pytest

from tests.support.modules import variable
from tests.support.states import MemoryState, environment, upload, variable_set
from varstack.engine.diagnostics import Tier
from varstack.model import dependencies
from varstack.model.dependencies import (
    DECLARATIONS,
    ChangedNames,
    DraftReach,
    EnvironmentKey,
    InputReader,
    ModuleKey,
    SetsKey,
    changed_keys,
    dependent_environments,
    reads_differently,
)
from varstack.model.environments.environment import Policy
from varstack.model.secrets.stores import Allowance, SecretStore
from varstack.model.sets.entries import SecretRef
from varstack.providers.secrets.kinds import KINDS

STATE = MemoryState(
    {"app": variable("region") + variable("size") + variable("token"), "dns": variable("region")},
    [
        environment("global"),
        environment("dev", "global", uses=["app", "dns"]),
        environment("prod", "global", uses=["app"], policy=Policy(errors=("never_declared",))),
        environment("alone", uses=["dns"]),
    ],
    [
        variable_set("global/main", {"region": "eu", "size": 1}),
        variable_set(
            "dev/app", {"region": "us", "token": SecretRef("vault", "dev/app", "k")}, modules=("app",)
        ),
        variable_set("prod/main", {"zone": "a"}),
    ],
)


def reached(draft):
    reach, names = DraftReach(draft), dependent_environments(STATE, changed_keys(draft))
    return {f"{name}/{module}" for name in names for module in reach.modules(draft.require_environment(name))}


def changed_names(draft, name, module):
    fingerprints = [
        InputReader(state).read(state.environment(name), state.module_version(module, "latest")).fingerprint
        for state in (STATE, draft)
    ]
    return ChangedNames().between(*fingerprints)


def uploading(module, text):
    draft = STATE.draft()
    draft.uploads[module] = upload(module, text, revision=2)
    return draft


def with_store(*paths):
    draft, allow = STATE.draft(), (Allowance(("dev",), paths),)
    draft.changed_stores["vault"] = SecretStore(
        KINDS["vault-kv2"],
        {"url": "https://vault.test", "mount": "secret", "namespace": None},
        {"token": "a"},
        allow=allow,
    )
    return draft


def test_keys_of_different_kinds_differ():
    assert len({EnvironmentKey("a"), ModuleKey("a"), DECLARATIONS, dependencies.SECRET_STORES}) == 4


@pytest.mark.parametrize(
    ("draft", "pairs"),
    [
        pytest.param(
            STATE.draft("global/main", {"region": "x"}), {"dev/app", "dev/dns", "prod/app"}, id="all"
        ),
        pytest.param(STATE.draft("global/main", {"size": 2}), {"dev/app", "prod/app"}, id="its declarers"),
        pytest.param(STATE.draft("global/main", {"typo": 2}), {"prod/app"}, id="only a policy reads it"),
        pytest.param(STATE.draft("dev/app", {"region": "x"}), {"dev/app"}, id="the set's modules"),
        pytest.param(uploading("dns", variable("region")), {"dev/dns", "alone/dns"}, id="a module's users"),
        pytest.param(uploading("new", variable("zone")), {"prod/app"}, id="a newly declared name"),
    ],
)
def test_a_draft_reaches_the_pairs_that_can_read_what_it_changes(draft, pairs):
    assert reached(draft) == pairs


def test_a_set_that_changes_its_modules_changes_the_keys_of_both_sides():
    assert changed_keys(STATE.draft("dev/app", modules=("d*",))) == {
        SetsKey("dev", "app"),
        SetsKey("dev", None),
    }


@pytest.mark.parametrize(
    ("draft", "pair", "names"),
    [
        pytest.param(STATE.draft("global/main", {"size": 2}), "dev/app", {"size"}, id="an entry"),
        pytest.param(STATE.draft("global/main", description="New."), "dev/app", set(), id="a description"),
        pytest.param(STATE.draft("dev/app", rank=5), "dev/app", {"region", "token"}, id="a rank"),
        pytest.param(STATE.draft("dev/app", tier=Tier.FALLBACK), "dev/app", None, id="the order of sets"),
        pytest.param(STATE.draft("dev/app", modules=()), "dev/dns", {"region", "token"}, id="a new set"),
        pytest.param(with_store("dev"), "dev/app", {"token"}, id="a secret store"),
        pytest.param(uploading("app", variable("size")), "dev/app", None, id="a version"),
        pytest.param(uploading("new", variable("zone")), "prod/app", None, id="a declaration, with a policy"),
        pytest.param(uploading("new", variable("zone")), "dev/app", set(), id="a declaration, without"),
    ],
)
def test_two_fingerprints_tell_which_variables_can_differ(draft, pair, names):
    assert changed_names(draft, *pair.split("/")) == names


def test_a_store_matters_only_where_a_reference_fares_differently():
    dev, prod = STATE.environment("dev"), STATE.environment("prod")

    assert reads_differently(with_store("dev"), with_store("other"), dev)
    assert not reads_differently(with_store("dev"), with_store("dev", "other"), dev)
    assert not reads_differently(with_store("dev"), with_store("other"), prod)
