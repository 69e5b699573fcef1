"""The console shows and edits expressions, and its pages hold with outputs in any state."""

from tests.support.outputs import publish, served, stacks, store


def test_an_expression_is_shown_as_text_and_can_be_edited(api, admin):
    store(stacks(api), vpc_id="output.network.vpc_id", name='"<b>${environment.name}"').ok()
    publish(api, vpc_id="vpc-1").ok()

    page = admin.get("/environments/prod/sets/main").ok()
    admin.get("/environments/prod/sets/main/edit").submit({"text:name": "upper(environment.name)"}).followed()

    assert ("expression output.network.vpc_id" in page.text, '"<b>${environment.name}"' in page.text) == (
        True,
        True,
    )
    assert served(api) == {"name": "PROD", "vpc_id": "vpc-1"}


def test_no_page_fails_while_a_reader_waits(api, admin):
    store(
        stacks(api), "global/main", vpc_id="output.network.vpc_id", name="var.team", team={"value": "pay"}
    ).ok()
    publish(api, vpc_id="vpc-1").ok()
    assert [address for address, page in admin.crawl().items() if page.status >= 400] == []
