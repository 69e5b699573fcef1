import pytest

pytestmark = pytest.mark.usefixtures("stocked")
SPEC = ("/reference", "/openapi.yaml")
WRITING = (
    "/edit",
    "/delete",
    "/rollback",
    "/import",
    "/new-",
    "/settings",
    "/promote",
    "/revoke",
    "/rename",
    "/purge",
    "/undo",
    "/temporary/",
)


@pytest.mark.parametrize(
    ("role", "scope"),
    [
        ("admin", {}),
        ("reader", {"environments": ["prod"]}),
        ("writer", {"environments": ["prod"]}),
        ("approver", {"environments": ["prod"]}),
        ("resolver", {"environments": ["prod"]}),
        ("publisher", {"modules": ["webapp"]}),
    ],
)
def test_every_link_that_a_role_is_shown_works_for_it(visitor_with, role, scope):
    pages = visitor_with(role, **scope).crawl()
    assert {address: page.status for address, page in pages.items() if page.status not in (200, 303)} == {}
    offered = [address for address in pages if any(part in address for part in WRITING)]
    assert bool(offered) == (role in ("admin", "writer"))
    if scope:
        assert not [
            address for address, page in pages.items() if "staging" in page.html and address not in SPEC
        ]


def test_a_resolver_can_open_its_module_and_sees_no_secret(visitor_with):
    resolver = visitor_with("resolver", environments=["prod"])
    assert "takes the reader role" in resolver.get("/").ok().text
    page = resolver.get("/open", environment="prod", module="webapp").followed()
    assert "us-east-1" in page.text
    assert "secret-of" not in page.html
    assert all(resolver.get(link).status == 200 for link in page.read.links if link.startswith("/"))


def test_what_is_outside_the_grants_looks_the_same_whether_or_not_it_exists(visitor_with):
    reader = visitor_with("reader", environments=["prod"])
    for rest in ("", "/sets/main", "/sets/main/history", "/modules/webapp"):
        assert {reader.get(f"/environments/{name}{rest}").status for name in ("staging", "none")} == {403}


def test_a_reader_cannot_write_by_sending_a_writers_form(api, admin, visitor_with):
    reader = visitor_with("reader")
    address = "/environments/prod/sets/main/edit"
    fields = admin.get(address).form.fields | reader.get("/account").form.fields
    assert reader.post(address, fields | {"text:size": "9", "intent": "save"}).status == 403
    assert api.tfvars("prod", "webapp")["size"] == 3
