"""Pages say what a limit left unchecked. Here it allows one module at a time."""

import pytest

from tests.support.console import WEBAPP

pytestmark = pytest.mark.usefixtures("stocked")
NOTICE = "Reload to check more"


@pytest.fixture
def service(open_service):
    return open_service(VARSTACK_MAX_CHECK_STEPS="1")


def test_the_overview_marks_unchecked_cells_until_a_reload_reaches_them(admin):
    first = admin.get("/").ok()
    assert 'aria-label="webapp in staging: unchecked"' in first.html
    assert (NOTICE in first.text, "Every module has valid values" in first.text) == (True, False)

    second = admin.get("/").ok()
    assert 'aria-label="webapp in staging: valid"' in second.html
    assert (NOTICE in second.text, "unchecked" in second.text) == (False, False)


def test_an_environment_says_that_modules_are_missing(api, admin):
    api.upload("other", WEBAPP).ok()
    api.environment("prod", inherits=["global"], uses={"webapp": "latest", "other": "latest"}).ok()
    assert [NOTICE in admin.get("/environments/prod").ok().text for _ in range(2)] == [True, False]


def test_a_write_that_is_checked_in_part_can_be_forced(api, admin):
    # Both environments have a size of their own, so the one that is checked shows no impact.
    refused = admin.get("/environments/global/sets/main/edit").ok().submit({"text:size": "4"})
    assert (refused.status, "VARSTACK_MAX_CHECK_STEPS" in refused.text) == (422, True)
    assert 'name="force"' in refused.html

    saved = refused.submit({"force": "on"}).ok()
    assert ("not checked for every module" in saved.text, "No final value changes" in saved.text) == (
        True,
        False,
    )
    assert api.get("/environments/global/sets/main")["variables"]["size"]["value"] == 4
