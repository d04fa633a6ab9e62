"""A study in sentences, and as a table for a terminal."""

from collections.abc import Iterable

from groundwork.words import counted, format_seconds
from viz.analysis.scaling.curves import Series, Size, series_of
from viz.analysis.scaling.laws import FEWEST_FOR_LAW, FEWEST_FOR_SHARE, HORIZON
from viz.analysis.scaling.study import Design, Point, Study

OVERSUBSCRIBED = "more ranks than cores"
OVERSUBSCRIBED_BY_THREADS = "more threads than cores"
COLUMNS = ("Ranks", "Runs", "Time", "Least", "Most", "Speed-up", "Efficiency", "Karp-Flatt", "Load balance")
POOR_FIT = 0.2
_FAILURES_TOLD = 10


def crowding(threads: Iterable[int]) -> str:
    return OVERSUBSCRIBED_BY_THREADS if max(threads, default=1) > 1 else OVERSUBSCRIBED


def describe_point(design: Design, point: Point) -> str:
    parts = ["the baseline" if point.baseline else counted(point.ranks, "rank")]
    parts += [design.label(point.series)] * (len(design.settings()) > 1)
    return ", ".join(parts + [f"repeat {point.repeat + 1}"] * (design.repeats > 1))


def describe_standing(study: Study) -> str:
    planned, failed = len(study.design.points()), len(study.failures())
    done = f"{planned - len(study.missing()):,} of {counted(planned, 'run')} done"
    return f"{done}, {failed:,} failed." if failed else f"{done}."


def describe_disturbance(study: Study) -> list[str]:
    sizes = [result.point.ranks for result in study.results if result.measured and result.measured.disturbed]
    if not sizes:
        return []
    where = ", ".join(f"{ranks:,}" for ranks in sorted(set(sizes)))
    return [
        f"In {counted(len(sizes), 'run')} (ranks: {where}) other work took the cores, so the times are too long. "
        "Repeat the study on a machine that has nothing else to do."
    ]


def describe_failures(study: Study) -> list[str]:
    """Of repeats that failed alike, only the first."""
    alike = {(r.point.series, r.point.ranks, r.point.baseline, r.failure): r for r in reversed(study.failures())}
    lines = [f"Failed: {describe_point(study.design, each.point)}: {each.failure}" for each in alike.values()][::-1]
    more = len(lines) - _FAILURES_TOLD
    return lines[:_FAILURES_TOLD] + [f"And {more:,} more, which study.json lists."] * (more > 0)


def describe_fit(series: Series, law: str) -> str:
    share = series.serial_share(law)
    if share is None:
        return f"Too few points for {law}'s law: it takes {FEWEST_FOR_SHARE} sizes above 1 rank{_with_cores(series)}."
    bound = f", so the speed-up stays below {1 / share:,.1f}" if law == "Amdahl" and share >= 1e-4 else ""
    if (error := series.misfit(law)) > POOR_FIT:
        return f"{law}'s law does not fit: at best, with {share:.1%} serial, it is off by up to {error:.0%}."
    return f"By {law}'s law {share:.1%} is serial{bound}."


def describe_limit(series: Series) -> str:
    if not series.laws:
        return (
            f"Too few points for a law of each step: it takes {FEWEST_FOR_LAW} sizes{_with_cores(series)}, "
            f"and this has {len(series.sound)}."
        )
    horizon = series.sound[-1].ranks * HORIZON
    if (name := series.limit) is None:
        return f"By the fitted laws, no step stops scaling up to {horizon:,} ranks."
    law = series.laws[name]
    doubt = f" That law is off by {law.error:.0%} at the measured sizes: take it as a hint." * (law.error > POOR_FIT)
    takes = f"on p ranks it takes {law}, which is {format_seconds(float(law.at(horizon)))} on {horizon:,}"
    takes = takes if law.factor else f"it takes {law} on any number of ranks"
    return f'The step "{name}" will stop the scaling: {takes}.{doubt}'


def _with_cores(series: Series) -> str:
    return " with a core for each rank" * (len(series.sound) < len(series.sizes))


def cells(size: Size) -> list[str]:
    serial, balance = size.karp_flatt, size.factor("load_balance")
    return [
        f"{size.ranks:,}{'*' * size.oversubscribed}",
        str(len(size.runs)),
        *map(format_seconds, size.time),
        f"{size.speedup.median:,.2f}",
        f"{size.efficiency.median:.1%}",
        f"{serial.median:.3f}" if serial else "",
        f"{balance.median:.1%}" if balance else "",
    ]


def describe_study(study: Study) -> str:
    design, found = study.design, series_of(study)
    blocks = [[f"{design.title}: {'weak' if design.weak else 'strong'} scaling. {describe_standing(study)}"]]
    for series in found:
        rows = [list(COLUMNS), *map(cells, series.sizes)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        blocks.append(
            [
                f"{series.label}, against {series.reference} ({format_seconds(series.sequential)})",
                *("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows),
                describe_fit(series, "Gustafson" if series.weak else "Amdahl"),
                describe_limit(series),
            ]
        )
    if any(size.oversubscribed for series in found for size in series.sizes):
        blocks.append([f"* {crowding(design.threads)}: left out of the fits"])
    blocks += [describe_disturbance(study), describe_failures(study)]
    return "\n\n".join("\n".join(block) for block in blocks if block)
