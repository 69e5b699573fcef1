"""The console's links to a lasting value follow the service's rule of placement."""

import pytest

from tests.support.placing import ending, holders, served, set_up_shop, write

VALUES = "/environments/prod/modules/web"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.param


@pytest.fixture
def shop(api):
    return set_up_shop(api)


def set_in_prod(admin, variable, text):
    link = f"{VALUES}/set/{variable}"
    assert f'href="{link}"' in admin.get(VALUES).ok().html
    editor = admin.get(link).followed()
    assert editor.form.fields["name:+0"] == variable
    return editor.submit({"text:+0": text}).followed()


def test_a_value_set_while_another_is_temporary_lasts(shop, admin):
    write(shop, {"most": ending(50)}).ok()

    set_in_prod(admin, "size", "3")

    assert (served(shop, "size"), holders(shop, "size")) == (3, ["main"])


def test_a_lasting_value_can_be_set_beneath_a_temporary_one(shop, admin):
    write(shop, {"size": ending(9)}).ok()

    set_in_prod(admin, "size", "3")

    assert (served(shop, "size"), holders(shop, "size")) == (9, ["main", "temporary"])


def test_a_module_that_main_does_not_serve_gets_a_set_of_its_own(shop, admin):
    shop.put_set("prod/main", {"size": 2}, modules=["batch"]).ok()

    set_in_prod(admin, "size", "3")

    assert [served(shop, "size", module) for module in ("web", "batch")] == [3, 2]
