import csv
import json
import shutil
from pathlib import Path

import pytest

from groundwork.errors import UserError
from tests.studies.made_up import study_by
from viz.analysis.scaling.curves import series_of
from viz.analysis.scaling.study import Study, load_study
from viz.report.plot import DARK, Page, plot_view
from viz.views.scaling.views import STUDY_VIEWS, Speedup, Steps

SAMPLE = Path(__file__).with_name("study-format-1.json")


def steps(p):
    return {"=read <a>": 1.0, "work": 9 / p}


def test_format_1_stays_readable(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "study.json")
    study = load_study(tmp_path)
    static, dynamic = series_of(study)
    assert (static.label, dynamic.label) == ("balance=static", "balance=dynamic")
    assert [(size.ranks, size.oversubscribed) for size in static.sizes] == [(2, False), (4, True)]
    assert dynamic.sizes[1].time.median == pytest.approx(0.672, abs=0.001)
    assert [result.point.ranks for result in study.failures()] == [1, 1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda study: study.update(format=2), "Upgrade Rankloom"),
        (lambda study: study["design"].update(ranks=[0]), "damaged at 'design.ranks.0'"),
        (lambda study: study["design"].update(ranks=[2]), "no place for the result"),
        (lambda study: study["design"].update(repeats=2000), "the limit is 2,000"),
        (lambda study: study["results"][-1]["measured"].update(time=float("nan")), "measured.time"),
    ],
)
def test_a_damaged_study_is_refused(tmp_path, change, words):
    study = json.loads(SAMPLE.read_text())
    change(study)
    (tmp_path / "study.json").write_text(json.dumps(study))
    with pytest.raises(UserError, match=words):
        load_study(tmp_path)


@pytest.mark.parametrize("view", STUDY_VIEWS)
def test_every_view_draws_odd_studies(tmp_path, view):
    whole, path = study_by(steps, cores=16, noise=(1, 1.2)), tmp_path / "plot.svg"
    for study, words in (
        (whole, "more ranks than cores"),
        (Study(design=whole.design), "No run has finished"),
        (study_by(steps, ranks=[1]), "2 ranks or more" if view.name == "karp-flatt" else "Ranks"),
        (study_by(steps, ranks=[3, 4096], parameters={"n": list("12345678")}, weak={"n": 1}), "Weak scaling"),
    ):
        plot_view(view(study), path, Page(theme=DARK, size=(400, 250)))
        plot_view(view(study), path)
        assert words in path.read_text("utf-8")


def test_csv_has_the_numbers_and_no_formulas(tmp_path):
    def rows(view):
        plot_view(view(study_by(steps)), tmp_path / "numbers.csv")
        return list(csv.DictReader((tmp_path / "numbers.csv").read_text("utf-8").splitlines()))

    row = rows(Speedup)[1]
    assert (row["ranks"], row["time (s)"], row["POP load balance"]) == ("2", "5.5", "0.625")
    assert float(row["Karp-Flatt"]) == float(row["Amdahl serial share"]) == pytest.approx(0.1)
    laws = {(row["step"], row["law"], row["stops the scaling"]) for row in rows(Steps)}
    assert laws == {("'=read <a>", "1 s", "1"), ("work", "9 s / p", "0")}
