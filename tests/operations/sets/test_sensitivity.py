import pytest

from tests.support.modules import APP, variable

MAIN = "/environments/prod/sets/main"
SECRET = "hunter2"


def everything(api, revision):
    """All that a reader can be shown of prod, now and at a revision."""
    answers = [
        api.get(MAIN),
        api.get(MAIN, revision=revision),
        api.get("/audit"),
        api.get("/audit", format="csv"),
        api.get("/variables/region"),
        api.get("/diff", module="app", **{"from": "staging", "to": f"prod@{revision}"}),
        api.resolve("prod", "app"),
        api.resolve("prod", "app", revision=revision),
    ]
    return "".join(answer.ok().text for answer in answers)


def test_a_declared_secret_is_redacted_until_revealed(team):
    written = team.patch_set("prod/main", {"password": {"value": SECRET}})

    reported = team.resolve("prod", "app")["variables"]["password"]
    assert (reported["redacted"], reported["sensitive"], "value" in reported) == (True, True, False)
    assert SECRET not in written.text + everything(team, written["revision"])
    assert team.resolve("prod", "app", reveal=True)["variables"]["password"]["value"] == SECRET
    assert team.get(MAIN, reveal=True)["variables"]["password"]["value"] == SECRET


@pytest.mark.parametrize(
    "mark",
    [
        lambda api: api.patch_set("prod/main", {"region": {"sensitive": True}}),
        lambda api: api.patch_set("prod/main", {"region": {"value": "new", "sensitive": True}}),
        lambda api: api.upload("app", APP.replace("  type = string\n", "  sensitive = true\n", 1), "2.0.0"),
        lambda api: api.upload("other", variable("region", "sensitive = true")),
    ],
)
def test_marking_a_name_hides_its_past(team, mark):
    revision = team.patch_set("prod/main", {"region": {"value": SECRET}})["revision"]
    assert SECRET in everything(team, revision)

    assert SECRET not in mark(team).ok().text + everything(team, revision)


def test_a_module_marks_only_the_sets_that_apply_to_it(team):
    team.put_set("prod/main", {"region": SECRET}, modules=["app"]).ok()
    revision = team.upload("other", variable("region", "sensitive = true"))["revision"]
    assert SECRET in everything(team, revision)

    team.put_set("prod/main", modules=["app", "other"]).ok()

    assert SECRET not in everything(team, revision)


def test_sensitivity_outlives_unflagging_deletion_and_rollback(team):
    plain = team.patch_set("prod/main", {"region": {"value": SECRET}})["revision"]
    team.patch_set("prod/main", {"region": {"sensitive": True}}).ok()

    answers = [
        team.patch_set("prod/main", {"region": {"value": SECRET, "sensitive": False}}),
        team.delete(MAIN),
        team.put_set("prod/main", {"region": SECRET}),
        team.post(f"{MAIN}/rollback", {"revision": plain}),
    ]

    assert SECRET not in "".join(answer.ok().text for answer in answers) + everything(team, plain)


def test_a_copy_made_earlier_is_marked_with_its_original(team):
    team.put_set("staging/main", {"a": SECRET}).ok()
    team.patch_set(
        "prod/main", {"b": {"copy_of": {"environment": "staging", "set": "main", "variable": "a"}}}
    ).ok()

    team.patch_set("staging/main", {"a": {"sensitive": True}}).ok()

    assert team.get(MAIN)["variables"]["b"]["redacted"]


def test_a_redacted_entry_sent_back_keeps_its_value(team):
    written = team.patch_set("prod/main", {"password": {"value": SECRET}})

    assert team.put(MAIN, team.get(MAIN).json)["revision"] == written["revision"]
    assert team.tfvars("prod", "app")["password"] == SECRET
    team.patch_set("prod/main", {"new": {"redacted": True}}).refused(422, "invalid_entry")


def test_no_answer_confirms_a_guess(team):
    team.patch_set("prod/main", {"password": {"value": SECRET}}).ok()
    writer = team.as_role("writer")

    def shape(place, guess):
        answer = writer.post(
            "/changes", {"sets": {place: {"variables": {"password": {"value": guess}}}}}, dry_run=True
        )
        effects = [(len(effect["changes"]), len(effect["diagnostics"])) for effect in answer["impact"]]
        return answer["changed"], effects, len(answer["diagnostics"])

    for place in ("prod/main", "prod/a", "prod/z"):
        assert shape(place, SECRET) == shape(place, "wrong")


def test_what_is_computed_from_a_secret_is_redacted_and_nonsensitive_lifts_that_only_for_a_resolver(team):
    locals_ = "locals {\n  length = length(var.region)\n  open = nonsensitive(sensitive(var.region))\n}\n"
    team.upload("app", APP + locals_, "2.0.0").ok()
    team.patch_set("prod/main", {"region": {"value": SECRET, "sensitive": True}}).ok()

    by_reader, by_resolver = (
        team.as_role(role).resolve("prod", "app").ok() for role in ("reader", "resolver")
    )

    assert by_reader["locals"] == {name: {"known": True, "redacted": True} for name in ("length", "open")}
    assert by_resolver["locals"]["open"]["value"] == SECRET
