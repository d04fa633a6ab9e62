import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from tests.studies.made_up import study_by
from tests.viz.prediction.programs import trace_of
from tracer.trace import Ranks
from viz.analysis.scaling.curves import series_of
from viz.analysis.scaling.laws import fit_law
from viz.analysis.scaling.measuring import measure_run
from viz.analysis.scaling.words import describe_fit, describe_limit, describe_study

SIZES = [2, 4, 8, 16, 32, 64]


def amdahl(p):
    return {"read": 1.0, "work": 9 / p}


def test_amdahls_law_gives_back_its_serial_share():
    (series,) = series_of(study_by(amdahl))
    assert series.amdahl == pytest.approx(0.1)
    assert [size.karp_flatt.median for size in series.sizes[1:]] == pytest.approx([0.1] * 5)
    assert series.sizes[0].karp_flatt is None
    assert (series.sizes[2].speedup.median, series.sizes[2].efficiency.median) == pytest.approx((10 / 3.25, 10 / 13))
    assert describe_fit(series, "Amdahl") == "By Amdahl's law 10.0% is serial, so the speed-up stays below 10.0."
    assert series.limit == "read"


def test_gustafsons_law_gives_back_its_serial_share():
    study = study_by(lambda p: {"all": p / (0.2 + 0.8 * p)}, parameters={"n": ["10"]}, weak={"n": 1})
    (series,) = series_of(study)
    assert series.gustafson == pytest.approx(0.2)
    assert series.sizes[3].speedup.median == pytest.approx(6.6)


def test_error_bars_span_the_repeats():
    size = series_of(study_by(lambda p: {"work": 8 / p}, noise=(2, 1, 0.8)))[0].sizes[2]
    assert size.time == pytest.approx((2, 1.6, 4))
    assert size.speedup == pytest.approx((4, 2, 5))


def test_speedup_is_against_the_baseline_or_else_the_computing_of_the_smallest_run():
    assert series_of(study_by(amdahl, baseline=5.0))[0].sizes[0].speedup.median == pytest.approx(0.5)
    assert series_of(study_by(lambda p: {"work": 6 / (p - 1)}, ranks=(2, 4)))[0].sizes[1].speedup.median == 3


def test_ranks_that_share_cores_are_left_out_of_the_fits():
    (series,) = series_of(study_by(lambda p: amdahl(min(p, 4)), cores=4))
    assert series.amdahl == pytest.approx(0.1)
    assert describe_limit(series).endswith("it takes 5 sizes with a core for each rank, and this has 3.")
    assert describe_fit(series_of(study_by(amdahl, cores=2))[0], "Amdahl").startswith("Too few points")


@pytest.mark.parametrize("power", ["-2", "-1", "-2/3", "-1/2", "0", "1/4", "1/3", "1/2", "1", "3/2", "2", "3"])
@pytest.mark.parametrize("logs", [0, 1])
def test_an_exact_law_is_found(power, logs):
    power = Fraction(power)
    law = fit_law(SIZES, [0.5 + 3 * p**power * math.log2(p) ** logs for p in SIZES])
    assert (law.power, law.logs, law.shift) == (power, logs, 0)
    assert (law.constant, law.factor) == pytest.approx((0.5, 3) if power or logs else (3.5, 0))


@pytest.mark.parametrize(
    ("time", "words"),
    [
        (lambda p: 2 / p, "2 s / p"),
        (lambda p: 2 / (p - 1), "2 s / (p - 1)"),
        (lambda p: 1e-3 * (p - 1), "1 ms · p - 1 ms"),
        (lambda p: 1 - 1 / p, "1 s - 1 s / p"),
        (lambda p: 1e-3 + 2e-6 * p**0.5 * math.log2(p) ** 2, "1 ms + 2 µs · p^(1/2) · log2(p)^2"),
        (lambda p: 0, "0 s"),
    ],
)
def test_a_law_in_words(time, words):
    assert str(fit_law(SIZES, [time(p) for p in SIZES])) == words


def test_noise_seldom_makes_a_level_step_grow():
    random = np.random.default_rng(1)
    laws = [fit_law(SIZES, random.normal(1, 0.03, len(SIZES))) for _ in range(30)]
    assert sum(law.at(1024) > 1.5 for law in laws) <= 3


def test_the_step_that_will_stop_the_scaling_is_not_the_longest_one():
    (series,) = series_of(study_by(lambda p: {"work": 100 / p, "sum": 0.02 * math.log2(p), "gather": 0.002 * p}))
    assert (series.steps[0], series.limit) == ("work", "gather")
    assert "2 ms · p, which is 1.02 s on 512" in describe_limit(series)
    assert "no step stops scaling up to 512" in describe_limit(series_of(study_by(lambda p: {"work": 1 / p}))[0])


def test_a_law_that_does_not_fit_gives_no_bound():
    (series,) = series_of(study_by(lambda p: {"work": 8 / p * (2 if p > 1 else 1)}))
    assert describe_fit(series, "Amdahl").startswith("Amdahl's law does not fit: at best, with ")


def test_runs_whose_cores_were_taken_are_told():
    study = study_by(amdahl)
    assert "other work" not in describe_study(study)
    study.results[1].measured.disturbed = True
    assert "In 1 run (ranks: 2) other work took the cores" in describe_study(study)


@pytest.mark.parametrize(("cores", "queued", "disturbed"), [(2, 50, True), (2, 1, False), (1, 50, False)])
def test_a_run_is_disturbed_if_it_had_cores_enough_and_waited_for_them(cores, queued, disturbed):
    ranks = Ranks.of(host=["here"] * 2, host_cores=[cores] * 2, queued=[queued] * 2)
    trace = replace(trace_of([("work", 100)], [("work", 100)]), ranks=ranks)
    assert measure_run(trace, []).disturbed == disturbed
