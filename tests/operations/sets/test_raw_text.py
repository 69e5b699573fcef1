import pytest

from tests.support.modules import variable


@pytest.mark.parametrize(
    ("declared", "text", "warned"),
    [
        ("default = null", '["a"]', True),
        ("default = {}", "{ a = 1 }", True),
        ("default = false", "true", True),
        ("default = 1", "5", True),
        ("default = null", "012345678901", False),
        ('default = ""', '{"a": 1}', False),
        ("type = any", '["a"]', False),
        ("type = string", '["a"]', False),
        ("sensitive = true", '["a"]', False),
    ],
)
def test_raw_text_that_stays_a_string_is_warned_of(team, declared, text, warned):
    team.upload("other", variable("zones", declared)).ok()

    answer = team.patch_set("prod/main", {"zones": {"raw": text}}).ok()

    assert ["--as hcl" in found["detail"] for found in answer.diagnostics("stays_string")] == [True] * warned
