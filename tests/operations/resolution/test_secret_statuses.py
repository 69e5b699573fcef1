def problems(api, **query):
    return {
        item["environment"]: [
            (found["code"], found["variable"])
            for found in item["diagnostics"]
            if found["severity"] == "error"
        ]
        for item in api.items("/status", **query)
        if not item["valid"]
    }


def test_each_winning_reference_is_read_and_its_value_judged(team, refer):
    refer("region").ok()
    assert problems(team, secrets="read") == {}

    refer(path="prod/missing").ok()
    refer("session", key="none").ok()
    refer("size").ok()

    assert problems(team) == {}
    assert sorted(problems(team, secrets="read")["prod"]) == [
        ("secret_unreadable", "password"),
        ("secret_unreadable", "session"),
        ("type_mismatch", "size"),
    ]
    assert "second-secret" not in team.get("/status", secrets="read").text
    assert problems(team) == {}


def test_a_reference_that_is_not_allowed_is_reported_and_not_read(team, refer):
    refer().ok()
    team.delete("/secret-stores/main", force=True).ok()

    assert problems(team, secrets="read") == {"prod": [("secret_not_allowed", "password")]}


def test_it_is_for_a_resolver_and_lists_what_that_may_fetch(team, refer):
    refer(path="prod/missing").ok()
    team.as_role("writer").get("/status", secrets="read").refused(403, "forbidden")
    resolver = team.as_role("resolver", environments=["staging"])

    assert [item["environment"] for item in resolver.items("/status", secrets="read")] == ["staging"]
    resolver.get("/status", secrets="read", environment="prod").refused(403, "forbidden")
    assert team.as_role("resolver", modules=["other"]).items("/status", secrets="read") == []
