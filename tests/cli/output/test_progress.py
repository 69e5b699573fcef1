import queue

from varstack.cli.output import progress


def test_short_work_shows_nothing(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 600)

    with progress.progress("Reading files", 3):
        pass

    assert capsys.readouterr() == ("", "")


def test_long_work_says_how_far_it_is(monkeypatch):
    lines = queue.Queue()
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "is_terminal", lambda _: False)
    monkeypatch.setattr(progress, "note", lines.put)

    with progress.progress("Reading files", 3000):
        assert lines.get(timeout=60).startswith("Reading files... 0 of 3,000")
