"""From what benchmarks.c printed to a model of the machine."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from groundwork.errors import UserError
from groundwork.words import counted, format_bytes, format_seconds
from tracer.table import Floats
from tracer.trace import Trace
from viz.analysis.machines.costs import message_costs
from viz.analysis.machines.model import Bsp, Curves, Link, Machine, Points

BENCHMARKS = Path(__file__).with_name("benchmarks.c")
NOISE = "noise"  # among a link's errors: how far the batches of one size lie apart
_NOISY, _LEAP = 0.25, 4
_MOST_TRACING = 4  # times its part between calls; more is noise, as on a slow link
_LINE = re.compile(r"^(within|between|rank) (\w+) (\d{1,10}) (-?\d\.\d+e[-+]\d\d)\r?$", re.MULTILINE)

Batches = Mapping[str, Mapping[int, list[float]]]  # by what was measured, and size


def fit_machine(output: str, name: str, description: str, trace: Trace | None = None) -> Machine:
    """`trace` is that of the benchmarks' own run."""
    found: dict[str, dict[str, dict[int, list[float]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for link, what, size, value in _LINE.findall(output):
        found[link][what][int(size)].append(float(value))
    measured = [link for link in ("within", "between") if link in found]
    needed = {*Curves.model_fields, "eager", "traced", "untraced", "ranks", "superstep"}
    if not measured or not found["rank"]["flop"] or any(needed - set(found[link]) for link in measured):
        raise UserError("The benchmarks did not print all their figures.", "Try the host with 'rankloom doctor'.")
    links = {link: _fit_link(found[link]) for link in measured}
    per_node = links["within"].bsp.ranks if "within" in links else 1
    return Machine(
        name=name,
        description=description,
        r=_short(1 / max(1e-15, _typical(found["rank"]["flop"][0]))),
        ranks_per_node=per_node if "between" in links else None,
        tracing=_short(_tracing(found[measured[0]], trace)),
        within=links[measured[0]],
        between=links.get("between"),
    )


def _typical(batches: list[float]) -> float:
    """The median, without the batches that lost their core: on a busy machine those may be most."""
    times = np.maximum(batches, 0)
    return float(np.median(times[times <= _LEAP * np.quantile(times, 0.2, method="lower")]))


def _short(value: float) -> float:
    return float(f"{max(0.0, value):.4g}")


def _points(batches: Mapping[int, list[float]], eager_limit: int) -> Points:
    """Where all batches of one size were disturbed, its neighbours mend it."""
    sizes = sorted(batches)
    times = [max(1e-9, _typical(batches[size])) for size in sizes]
    for k in reversed(range(len(sizes) - 1)):
        if times[k] > _LEAP * times[k + 1]:
            times[k] = times[k + 1]
    for k in range(1, len(sizes)):
        if sizes[k - 1] > eager_limit and times[k] > _LEAP * (steady := times[k - 1] * sizes[k] / sizes[k - 1]):
            times[k] = steady
    return Points(bytes=sizes, seconds=list(map(_short, times)))


def _noise(batches: Mapping[int, list[float]]) -> float:
    spreads = [np.ptp(np.quantile(each, (0.25, 0.75))) / max(1e-9, _typical(each)) for each in batches.values()]
    return float(np.median(spreads))


def _fit_link(batches: Batches) -> Link:
    limit, noise = min(batches["eager"]), _noise(batches["one_way"])
    curves = Curves(**{name: _points(batches[name], limit) for name in Curves.model_fields})
    supersteps = _points(batches["superstep"], limit)
    empty, send, receive, gap = (
        float(np.median(points.seconds[:3])) for points in (curves.one_way, curves.send, curves.receive, curves.stream)
    )
    overhead = min(send + receive, empty) / 2  # the two may overlap, which LogP cannot say
    sizes, times = np.array(curves.one_way.bytes), np.array(curves.one_way.seconds)
    per_byte = _slope(sizes - 1.0, times - np.where(sizes > limit, 3, 1) * empty, times)
    h, took = np.array(supersteps.bytes, np.float64), np.array(supersteps.seconds)
    bsp = Bsp(g=_short(_slope(h, took - took[0], took)), l=took[0], ranks=min(batches["ranks"]), points=supersteps)
    link = Link(
        L=_short(empty - 2 * overhead),
        o=_short(overhead),
        g=_short(gap),
        G=_short(per_byte),
        eager_limit=limit,
        bsp=bsp,
        curves=curves,
    )
    errors = {name: np.median(abs(fitted(link, name, points) / points.seconds - 1)) for name, points in fits(link)}
    errors[NOISE] = np.float64(noise)
    return link.model_copy(update={"errors": {name: round(float(error), 3) for name, error in errors.items()}})


def _slope(x: Floats, y: Floats, scale: Floats) -> float:
    """Of the line through 0 with the least sum of distances, each over its scale: a weighted median."""
    slopes, weights = y[x > 0] / x[x > 0], (x / scale)[x > 0]
    order = np.argsort(slopes)
    return float(slopes[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])


def _tracing(batches: Batches, trace: Trace | None) -> float:
    """What tracing added to each message, less the part that a trace shows as computing between two calls."""
    if not trace or len(trace.intervals) < 2:
        return 0
    between = float(np.median(trace.intervals.start[1:] - trace.intervals.end[:-1])) / 1e9
    excess = _typical(batches["traced"][1]) - _typical(batches["untraced"][1])
    return min(max(0, excess - between), _MOST_TRACING * between)


def fits(link: Link) -> list[tuple[str, Points]]:
    """The measurements that the parameters are fitted to."""
    found = []
    if curves := link.curves:
        eager = max(2, sum(size <= link.eager_limit for size in curves.send.bytes))
        mean = [(a + b) / 2 for a, b in zip(curves.send.seconds, curves.receive.seconds, strict=False)][:eager]
        overhead = Points(bytes=curves.send.bytes[: len(mean)], seconds=mean)
        found = [("one_way", curves.one_way), ("overhead", overhead), ("stream", curves.stream)]
    return found + ([("superstep", link.bsp.points)] if link.bsp.points else [])


def fitted(link: Link, name: str, points: Points) -> Floats:
    """What the parameters alone give at these points."""
    sizes = np.array(points.bytes, np.float64)
    if name == "superstep":
        return link.bsp.l + sizes * link.bsp.g
    costs = message_costs(link.model_copy(update={"curves": None}), sizes)
    return {"one_way": costs.one_way, "overhead": costs.issue, "stream": np.maximum(costs.gap, costs.send)}[name]


def named_links(machine: Machine) -> dict[str, Link]:
    if machine.between == machine.within:  # no two ranks shared a node
        return {"between nodes": machine.within}
    return {"within a node": machine.within} | ({"between nodes": machine.between} if machine.between else {})


def parameters_in_words(link: Link) -> dict[str, str]:
    """By the fit that gives them."""

    def per_byte(seconds: float) -> str:
        return f"{format_seconds(seconds)} a byte" + (f" ({format_bytes(1 / seconds)}/s)" if seconds else "")

    return {
        "one_way": f"L = {format_seconds(link.L)}, G = {per_byte(link.G)}",
        "overhead": f"o = {format_seconds(link.o)}, eager up to {counted(link.eager_limit, 'byte')}",
        "stream": f"g = {format_seconds(link.g)}",
        "superstep": f"l = {format_seconds(link.bsp.l)} on {link.bsp.ranks:,} ranks, g = {per_byte(link.bsp.g)}",
    }


def describe_machine(machine: Machine) -> str:
    lines = [f"{machine.label}: r = {machine.r / 1e9:.3g} Gflop/s a rank"]
    for where, link in named_links(machine).items():
        lines += ["", where.capitalize()]
        for name, words in parameters_in_words(link).items():
            error = f"fit off by {link.errors[name]:.0%}" if name in link.errors else ""
            lines.append(f"  {'BSP' if name == 'superstep' else 'LogGP':<7}{words:<66}{error}".rstrip())
    return "\n".join(lines)


def doubts_about(machine: Machine) -> list[str]:
    return [
        f"Repeated measurements {where} lay {link.errors[NOISE]:.0%} apart. Calibrate again when the host is idle."
        for where, link in named_links(machine).items()
        if link.errors.get(NOISE, 0) > _NOISY
    ]
