def copy(environment, name):
    return {"copy_of": {"environment": environment, "set": "main", "variable": name}}


def sizes(**by_environment):
    return {
        "sets": {
            f"{name}/main": {"variables": {"size": {"value": size}}} for name, size in by_environment.items()
        }
    }


def test_many_sets_change_in_one_revision(team):
    head = team.head_revision()

    answer = team.post("/changes", sizes(prod=4, staging=2)).ok()

    assert answer["revision"] == head + 1 == team.head_revision()
    assert [team.tfvars(name, "app")["size"] for name in ("prod", "staging")] == [4, 2]


def test_one_bad_part_changes_nothing(team):
    team.post("/changes", sizes(prod=4, staging=11)).refused(422, "would_break")
    assert (
        "nowhere/main"
        in team.post("/changes", sizes(prod=4, nowhere=2)).refused(404, "environment_not_found")["detail"]
    )
    team.as_role("writer", environments=["prod"]).post("/changes", sizes(prod=4, staging=2)).refused(
        403, "forbidden"
    )

    assert team.tfvars("prod", "app")["size"] == 3


def test_parts_are_judged_together(team):
    own = {"variables": {"region": copy("global", "region")}}

    team.post("/changes", {"sets": {"global/main": None, "prod/main": own, "staging/main": own}}).ok()

    assert team.resolve("prod", "app")["variables"]["region"]["source"]["environment"] == "prod"


def test_a_set_among_many_can_expect_a_revision(team):
    revision = team.get("/environments/prod/sets/main")["revision"]

    team.post("/changes", {"sets": {"prod/main": {"rank": 1, "if_match": revision}}}).ok()
    team.post("/changes", {"sets": {"prod/main": {"rank": 2, "if_match": revision}}}).refused(
        412, "etag_mismatch"
    )


def test_a_writer_renames_a_secret_without_seeing_it(team):
    team.put_set(
        "prod/main", entries={"old": {"value": "hunter2", "sensitive": True, "description": "why"}}
    ).ok()

    answer = team.as_role("writer").patch_set("prod/main", {"region": copy("prod", "old"), "old": None}).ok()

    assert (answer["variables"]["region"]["redacted"], answer["variables"]["region"]["description"]) == (
        True,
        "why",
    )
    assert "hunter2" not in answer.text
    assert team.tfvars("prod", "app")["region"] == "hunter2"


def test_copying_a_secret_out_needs_the_resolver_role_there(team):
    team.patch_set("prod/main", {"password": {"value": "hunter2"}}).ok()
    promote = {"password": copy("prod", "password")}
    writer = team.as_role("writer")

    writer.put_set("staging/main", entries={"size": copy("prod", "size")}).ok()
    writer.patch_set("staging/main", promote).refused(403, "forbidden")
    team.holding({"role": "writer"}, {"role": "resolver", "environments": ["prod"]}).patch_set(
        "staging/main", promote
    ).ok()


def test_a_source_outside_the_grants_looks_the_same_whether_or_not_it_exists(team):
    writer = team.as_role("writer", environments=["staging"])

    answers = [
        writer.put_set("staging/main", entries={"size": copy(name, "size")}) for name in ("prod", "nowhere")
    ]

    assert len({answer.refused(403, "forbidden")["detail"] for answer in answers}) == 1
    writer.put_set("staging/main", entries={"region": copy("global", "region")}).ok()
    writer.put_set("staging/main", entries={"size": copy("staging", "none")}).refused(422, "invalid_entry")
