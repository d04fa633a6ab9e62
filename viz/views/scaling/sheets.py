"""A study's numbers, for CSV."""

from collections.abc import Sequence

from viz.analysis.scaling.curves import FACTORS, Series, series_of
from viz.analysis.scaling.study import Study
from viz.views.view import Cell, Sheet


def sizes_sheet(study: Study) -> Sheet:
    columns = [*study.design.parameters, "ranks", "more ranks than cores", "runs", "simulated", "sequential time (s)"]
    for name, unit in (("time", " (s)"), ("speed-up", ""), ("efficiency", "")):
        columns += [f"{name}{unit}", f"least {name}{unit}", f"most {name}{unit}"]
    columns += ["Karp-Flatt", *(f"POP {name.replace('_', ' ')}" for name in FACTORS)]
    swept = bool(study.design.threads)
    rows: list[list[Cell]] = []
    for series in series_of(study):
        shares = series.amdahl, series.gustafson
        for size in series.sizes:
            spreads = [size.karp_flatt, *map(size.factor, FACTORS)]
            row: list[Cell] = [*series.setting.values(), size.ranks, int(size.oversubscribed), len(size.runs)]
            row += [int(bool(study.design.simulation)), series.sequential, *size.time, *size.speedup, *size.efficiency]
            rows.append(
                [*row, *(spread.median if spread else None for spread in spreads), *shares, *[size.threads] * swept]
            )
    return Sheet([*columns, "Amdahl serial share", "Gustafson serial share", *["threads"] * swept], rows)


def steps_sheet(study: Study, found: Sequence[Series]) -> Sheet:
    columns = [*study.design.parameters, "step", "ranks", "more ranks than cores", "time (s)", "least time (s)"]
    columns += ["most time (s)", "law", "constant (s)", "factor (s)", "power", "logs", "shift", "error"]
    columns += ["stops the scaling", *["threads"] * bool(study.design.threads)]
    rows: list[list[Cell]] = []
    for series in found:
        limit = series.limit
        for name in series.steps:
            fit: list[Cell] = [None] * 8
            if law := series.laws.get(name):
                fit = [str(law), law.constant, law.factor, float(law.power), law.logs, law.shift, law.error]
                fit.append(int(name == limit))
            rows += (
                [*series.setting.values(), name, size.ranks, int(size.oversubscribed), *size.step(name), *fit]
                + [size.threads] * bool(study.design.threads)
                for size in series.sizes
            )
    return Sheet(columns, rows)
