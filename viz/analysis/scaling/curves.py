"""A study's results as curves over the number of ranks, one for each setting of the parameters."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import median
from typing import NamedTuple

from viz.analysis.scaling.laws import SPEEDUP_LAWS, Law, fit_amdahl, fit_gustafson, fit_law, karp_flatt, limiting_step
from viz.analysis.scaling.study import Measurement, Study

FACTORS = ("parallel", "load_balance", "communication", "serialisation", "transfer")


class Spread(NamedTuple):
    """Over the repeats."""

    median: float
    least: float
    most: float


def spread_of(values: Sequence[float]) -> Spread:
    return Spread(median(values), min(values), max(values))


@dataclass(frozen=True)
class Size:
    """All repeats on one number of ranks."""

    ranks: int
    runs: Sequence[Measurement]
    work: float  # seconds that one rank would take for this size's problem
    threads: int = 1  # of each rank

    @property
    def cores(self) -> int:
        return self.ranks * self.threads

    @property
    def oversubscribed(self) -> bool:
        return any(run.oversubscribed for run in self.runs)

    @property
    def time(self) -> Spread:
        return spread_of([run.time for run in self.runs])

    @property
    def speedup(self) -> Spread:
        time = self.time
        return Spread(self.work / time.median, self.work / time.most, self.work / time.least)

    @property
    def efficiency(self) -> Spread:
        return Spread(*(value / self.cores for value in self.speedup))

    @property
    def karp_flatt(self) -> Spread | None:
        values = [karp_flatt(self.cores, value) for value in self.speedup]
        return spread_of([value for value in values if value is not None]) if self.cores > 1 else None

    def factor(self, name: str) -> Spread | None:
        values = [value for run in self.runs if (value := run.efficiency.get(name)) is not None]
        return spread_of(values) if values else None

    def step(self, name: str) -> Spread:
        return spread_of([run.steps.get(name, 0.0) for run in self.runs])


@dataclass(frozen=True)
class Series:
    label: str
    setting: dict[str, str]
    weak: bool
    sizes: Sequence[Size]
    sequential: float  # seconds
    reference: str  # where that comes from, in words

    @cached_property
    def sound(self) -> list[Size]:
        """Ranks that share cores tell of the machine's scheduler, so nothing is fitted to them."""
        return [size for size in self.sizes if not size.oversubscribed]

    @property
    def amdahl(self) -> float | None:
        return fit_amdahl([size.cores for size in self.sound], [size.speedup.median for size in self.sound])

    @property
    def gustafson(self) -> float | None:
        return fit_gustafson([size.cores for size in self.sound], [size.speedup.median for size in self.sound])

    def serial_share(self, law: str) -> float | None:
        return {"Amdahl": self.amdahl, "Gustafson": self.gustafson}.get(law)

    def misfit(self, law: str) -> float:
        """How far the fitted speed-up lies from a measured one at most, as a share of that. The law must have a fit."""
        fitted = partial(SPEEDUP_LAWS[law], self.serial_share(law) or 0)
        return max(abs(float(fitted(size.cores)) / size.speedup.median - 1) for size in self.sound if size.cores > 1)

    @cached_property
    def steps(self) -> list[str]:
        """The longest at the largest size first."""
        names = dict.fromkeys(name for size in self.sizes for run in size.runs for name in run.steps)
        return sorted(names, key=lambda name: -self.sizes[-1].step(name).median)

    @cached_property
    def laws(self) -> dict[str, Law]:
        ranks = [size.ranks for size in self.sound]
        fits = {name: fit_law(ranks, [size.step(name).median for size in self.sound]) for name in self.steps}
        return {name: law for name, law in fits.items() if law}

    @property
    def limit(self) -> str | None:
        return limiting_step(self.laws, self.sound[-1].ranks, self.weak) if self.laws else None


def series_of(study: Study) -> list[Series]:
    """Those that have a finished run."""
    design, found = study.design, []
    runs = defaultdict[tuple[int, bool], dict[int, list[Measurement]]](dict)
    for result in study.results:
        if result.measured:
            runs[result.point.series, result.point.baseline].setdefault(result.point.ranks, []).append(result.measured)
    for number, setting in enumerate(design.settings()):
        if by_ranks := runs[number, False]:
            weak = bool(design.weak)
            given = [design.baseline] if isinstance(design.baseline, float) else []
            given += [run.time for run in runs[number, True].get(1, [])]
            # Series that differ only in their threads are held against the same run: that with the fewest.
            first = next(n for n in range(number - number % (len(design.threads) or 1), number + 1) if runs[n, False])
            time, words = _sequential(given, runs[first, False], weak)
            if not given and (fewest := design.threads_of(first)) > 1:
                time, words = time * fewest, f"{words}, times its {fewest:,} threads"
            elif not given and len(design.threads) > 1:
                words += " with 1 thread"
            threads = design.threads_of(number)
            sizes = [Size(n, by_ranks[n], time * (n if weak else 1), threads) for n in sorted(by_ranks)]
            found.append(Series(design.label(number), setting, weak, sizes, time, words))
    return found


def _sequential(baseline: list[float], by_ranks: dict[int, list[Measurement]], weak: bool) -> tuple[float, str]:
    if baseline:
        return median(baseline), "the sequential baseline"
    fewest = min(by_ranks)
    if fewest == 1:
        return median(run.time for run in by_ranks[1]), "the run on 1 rank"
    # Its time multiplied by its ranks would count an idle master as a worker.
    computing = median(run.time * (run.efficiency.get("parallel") or 1) for run in by_ranks[fewest])
    if weak:
        return computing, f"the computing of the mean rank on {fewest:,} ranks"
    return computing * fewest, f"all computing of the run on {fewest:,} ranks"
