from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.limits.excesses import COSTLY, EXCESSES, TFVARS, UPLOAD
from tests.support.archives import tar_gz
from varstack.engine.limits import MB


@pytest.mark.parametrize("name", EXCESSES)
def test_past_a_limit_the_refusal_names_it_and_others_are_served_meanwhile(capped, name):
    send, setting = EXCESSES[name]
    with ThreadPoolExecutor() as pool:
        excess = pool.submit(send, capped)
        while capped.tfvars("prod", "app").ok() and not wait([excess], timeout=0.05).done:
            pass
    answer = excess.result()
    assert (answer.status, answer["code"]) in ((413, "too_large"), (422, "limit_exceeded")), answer.text[:500]
    assert f"VARSTACK_MAX_{setting}" in answer["detail"]


@pytest.mark.parametrize(
    ("files", "links"),
    [
        ({"../main.tf": ""}, {}),
        ({"/main.tf": ""}, {}),
        ({}, {"main.tf": "../outside.tf"}),
        ({}, {"a.tf": "a.tf"}),
    ],
)
def test_an_archive_cannot_point_outside_itself(capped, files, links):
    capped.put(UPLOAD, data=tar_gz({"variables.tf": "", **files}, links)).refused(422, "invalid_archive")


def test_a_list_is_refused_for_its_length(capped):
    answer = capped.post(TFVARS, {"args": [{"var": "a=1"}] * 400_000}).refused(422, "invalid_request")
    assert "10000" in answer["detail"]


def test_a_change_of_too_many_sets_is_refused(capped):
    sets = {f"prod/s{number}": {} for number in range(400_000)}
    assert "10000" in capped.post("/changes", {"sets": sets}).refused(422, "invalid_request")["detail"]


def test_a_long_header_or_url_is_refused(capped):
    capped.get("/whoami", headers={"If-Match": "1," * 100_000}).refused(431, "too_large")
    capped.get("/audit", actor="a" * 100_000).refused(414, "too_large")


def test_without_a_token_only_a_small_body_is_read(capped):
    capped.post("/auth/oidc", {"jwt": "a" * MB}).refused(413, "too_large")


def test_a_refusal_does_not_repeat_a_huge_name(capped):
    assert len(capped.post(TFVARS, {"k" * MB: 1}).refused(422, "invalid_request").text) < 5000


def test_commas_inside_strings_are_not_values(capped):
    text = '\\",' * 300_000
    capped.post(TFVARS, {"env_vars": {f"OTHER_{number}": text for number in range(5)}}).ok()


def test_a_glob_does_not_backtrack(capped):
    job = capped.as_role("reader", environments=["*a" * 63 + "b"])
    job.get("/environments/" + "a" * 128).refused(403, "forbidden")


def test_values_that_pass_the_limit_together_are_not_tried_in_every_heir(capped):
    capped.upload("wide", "".join(f'variable "v{number}" {{ default = 1 }}\n' for number in range(20))).ok()
    heirs = {f"kin{number}": {"inherits": ["elder"], "uses": {"wide": "latest"}} for number in range(1000)}
    capped.post("/changes", {"environments": {"elder": {}, **heirs}}).ok()
    capped.put_set("prod/costly", entries={"c": {"hcl": COSTLY}}).ok()
    copy = {"copy_of": {"environment": "prod", "set": "costly", "variable": "c"}}
    answer = capped.put_set("elder/main", entries={f"v{number}": copy for number in range(20)})
    assert "VARSTACK_MAX_EVALUATION_STEPS" in answer.refused(422, "would_break")["detail"]
    assert len(answer["impact"]) == len(answer.diagnostics("check_incomplete")) == 1


def test_an_impact_too_large_to_show_is_cut_and_the_write_goes_through(capped):
    heirs = {f"heir{number}": {"inherits": ["root"], "uses": {"app": "latest"}} for number in range(100)}
    capped.post("/changes", {"environments": {"root": {}, **heirs}}).ok()
    impact = capped.put_set("root/main", {"a": "x" * 1_000_000}).ok()["impact"]
    first, *_, last = (effect["changes"][0]["after"] for effect in impact)
    assert (len(impact), len(first["value"]), last["too_large"]) == (100, 1_000_000, True)
