import itertools
from types import SimpleNamespace

from bagsight import progress


def test_without_a_terminal_progress_is_plain_lines_with_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count(0, 10).__next__))
    assert list(progress.track(range(5), "Training", 5)) == [0, 1, 2, 3, 4]
    assert capsys.readouterr() == (
        "",
        "Training: 2/5 (40%), about 0:00:30 left\nTraining: 4/5 (80%), about 0:00:10 left\n",
    )
