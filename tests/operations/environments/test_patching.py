from tests.support.modules import variable

PROD = "/environments/prod"


def test_what_a_patch_leaves_out_stays_and_null_drops_a_module(team):
    team.upload("dns", variable("zone", "default = 1")).ok()
    team.patch(PROD, {"uses": {"dns": "1.0.0"}, "policy": {"errors": ["shadowed"]}}).ok()

    found = team.patch(PROD, {"uses": {"app": None}, "policy": {"require_explicit": ["x"]}}).ok()

    assert (found["inherits"], found["uses"]) == (["global"], {"dns": "1.0.0"})
    assert found["policy"] == {"errors": ["shadowed"], "require_explicit": ["x"]}


def test_a_patch_makes_no_environment(team):
    team.patch("/environments/absent", {}).refused(404, "environment_not_found")
    body = {"environments": {"absent": {"replace": False}}}
    team.post("/changes", body).refused(404, "environment_not_found")


def test_a_put_keeps_the_newer_fields_unless_it_names_them(team):
    team.patch(PROD, {"description": "Live", "workspace": "blue", "supplied": {"app": ["tag"]}}).ok()

    kept = team.put(PROD, {"inherits": ["global"]}).ok()
    reset = team.put(PROD, {"workspace": None, "supplied": {"dns": ["zone"]}}).ok()

    assert (kept["description"], kept["workspace"], kept["supplied"]) == ("", "blue", {"app": ["tag"]})
    assert (reset["workspace"], reset["supplied"]) == (None, {"dns": ["zone"]})


def test_what_was_read_can_be_put_back(team):
    assert team.put(PROD, team.get(PROD).json).ok()["changed"] is False


def test_only_a_change_to_the_same_setting_collides(team):
    seen = team.head_revision()
    team.patch(PROD, {"uses": {"app": "1.0.0"}}).ok()

    team.patch(PROD, {"description": "Mine"}, based_on=seen).ok()
    refusal = team.patch(PROD, {"uses": {"app": None}}, based_on=seen).refused(412, "etag_mismatch")

    assert [(found["environment"], found["setting"]) for found in refusal["collisions"]] == [
        ("prod", "uses.app")
    ]
    team.patch(PROD, {}, based_on=seen + 100).refused(404, "revision_not_found")
