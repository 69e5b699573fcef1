from pathlib import Path

from varstack.api.code_table import page


def test_the_page_of_diagnostics_is_what_the_registry_gives():
    assert (Path(__file__).parents[2] / "docs/diagnostics.md").read_text() == page(), "run `make codes`"
