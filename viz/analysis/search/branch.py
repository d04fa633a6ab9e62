"""One kind of time on one group of ranks, from the function down to the line, and then when."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Literal

from groundwork.findings import Place
from tracer.assemble.sites import Site
from tracer.monitor.calls import CALLS
from tracer.probes.functions import Functions, is_fortran, plain_name, short_name
from tracer.probes.orders import name_ranks
from tracer.probes.reports import NOTHING, Report, Spot, Why, added
from viz.analysis.search.descent import Descent, Node
from viz.analysis.search.outcome import CAUSES, Conclusion, Hypothesis

# For each address, the functions that were inlined into each other there, the innermost first.
Locate = Callable[[Iterable[int]], Mapping[int, Sequence[Site]]]
When = Literal["throughout", "since", "until", "bursts"]

_MOST_PROBED_RANKS, _MOST_LOCATED = 4, 200
_CALL_NAMES = {call.code: call.name for call in CALLS}
_DOING = {Why.COMPUTING: "computing", Why.WAITING: "waiting", Why.IO: "on I/O", Why.ASLEEP: "waiting outside MPI"}
_NOTES = {
    "silent": ("was running before its probe", "not called"),
    "costly": ("called too often to time within the budget; by samples",) * 2,
    "impossible": ("cannot be probed; by samples",) * 2,
    "late": ("not reached; by samples",) * 2,
    "probe": ("", ""),
}


class Branch:
    def __init__(self, why: Why, shares: Mapping[int, float], functions: Functions, window: float) -> None:
        """`shares` has the ranks of the group. Only the worst few are probed."""
        self.why, self.group, self._window = why, frozenset(shares), window
        probed = sorted(shares, key=lambda rank: -shares[rank])[:_MOST_PROBED_RANKS]
        self.share = fmean(shares[rank] for rank in probed)
        self.descent = Descent(why, frozenset(probed), self.share, functions, window)
        self._samples = NOTHING
        self.trusts_callers, self.is_done = True, False
        self.culprit: Node | None = None
        self._reports: list[Report] = []  # of the worst rank
        self._worst, self._found_at = probed[0], 0.0
        self._inlined: list[tuple[Site, float]] = []  # from the outside in
        self._line: tuple[Site, float, str] | None = None  # and the MPI call that is made there
        self._when: tuple[When, str] | None = None

    @property
    def wanted(self) -> list[int]:
        if self.culprit:
            return [self.culprit.test.function.id] * (self.culprit.test.evidence == "probe" and not self.is_done)
        return self.descent.wanted

    @property
    def has_passed(self) -> bool:
        """Whether the program has gone on to something else."""
        return self._when is not None and self._when[0] == "until"

    def take(self, report: Report) -> None:
        if report.rank in self.descent.ranks and not self.is_done:
            self.descent.take(report)
            if not self.culprit:  # afterwards the program may move on
                self._samples = added(self._samples, report.samples)
                self.share = self._samples[self.why] / max(1, sum(self._samples))
            self._reports += [report] * (report.rank == self._worst)

    def advance(self, refused: dict[tuple[int, int], str], locate: Locate) -> None:
        if self.is_done:
            return
        now = self._reports[-1].time
        if not self.culprit:
            self.descent.advance(refused)
            if self.descent.is_done:
                self._blame()
                self._found_at, self.is_done = now, not self.culprit
        elif now - self._found_at >= 2 * self._window:
            self.finish(locate)

    def finish(self, locate: Locate) -> None:
        """With what is known now."""
        if not self.culprit:
            self.descent.cut_short()
            self._blame()
        if self.culprit and not self.is_done:
            self._find_line(self.culprit, locate)
            self._when = when_in(self._course(self.culprit), self._window)
        self.is_done = True

    def _blame(self) -> None:
        nodes = [node for node in _all_of(self.descent.tree(self.trusts_callers)) if node.verdict == "true"]
        descent = self.descent

        def weight(node: Node) -> float:
            """Shares of different levels come from different times, so the samples have a say too."""
            return node.own_share + descent.has_samples * descent.sampled({node.test.function.id})

        self.culprit = max(nodes, key=weight, default=None)

    def _spots_in(self, node: Node, spots: Mapping[Spot, int]) -> Counter[Spot]:
        function, holding = node.test.function, self.descent.functions.holding
        return Counter({s: n for s, n in spots.items() if s.why == self.why and holding(s.address) == function})

    def _find_line(self, node: Node, locate: Locate) -> None:
        function, spots = node.test.function, self._spots_in(node, self.descent.spots)
        common = spots.most_common(_MOST_LOCATED)
        located = locate(spot.address for spot, _ in common if not spot.line)
        lines: Counter[tuple[Site, int]] = Counter()
        chains: Counter[tuple[str, ...]] = Counter()
        files: dict[str, str] = {}
        for spot, count in common:
            chain = [Site(function.file, spot.line, function.name)] if spot.line else located.get(spot.address, ())
            chain = [site._replace(function=_named(site)) for site in chain if site.line]
            if chain:
                lines[chain[0], spot.call] += count
                chains[tuple(site.function for site in reversed(chain[:-1]))] += count
                files |= {site.function: site.file for site in chain}
        if not lines:
            return
        a_spot = self.share * node.own_share / spots.total()
        inlined, count = chains.most_common(1)[0]
        if inlined and 2 * count >= spots.total():
            for depth, name in enumerate(inlined, 1):
                within = sum(count for chain, count in chains.items() if chain[:depth] == inlined[:depth])
                self._inlined.append((Site(files[name], 0, name), within * a_spot))
            lines = Counter({key: count for key, count in lines.items() if key[0].function == inlined[-1]})
        (site, call), count = lines.most_common(1)[0]
        self._line = site, count * a_spot, _CALL_NAMES.get(call, "")

    def _course(self, node: Node) -> list[tuple[float, float]]:
        """Its share of each stretch: by its probe while that was on, and otherwise by the samples."""
        course, functions = [], self.descent.functions
        below = functions.reachable([node.test.function.id])
        for report in self._reports:
            reading = report.readings.get(node.test.function.id)
            if reading and reading.seconds is not None and node.test.evidence == "probe":
                course.append((report.time, self.descent.of_all_time(reading.seconds / report.span, reading.samples)))
            elif self.descent.has_samples and any(report.samples) and report.spots:
                own = [(functions.holding(s.address), n) for s, n in report.spots.items() if s.why == self.why]
                part = sum(n for each, n in own if each and each.id in below) / max(1, sum(n for _, n in own))
                course.append((report.time, part * report.samples[self.why] / sum(report.samples)))
        return course

    def hypotheses(self) -> list[Hypothesis]:
        return [self._hypothesis(node) for node in self.descent.tree(self.trusts_callers)]

    def _hypothesis(self, node: Node) -> Hypothesis:
        test, function = node.test, node.test.function
        is_root, measured = function in self.descent.functions.roots, test.evidence == "probe" and test.span > 0
        own = Hypothesis(
            question="function",
            label=function.short_name,
            verdict=node.verdict,
            share=self.share * node.share if measured or node.verdict in ("true", "false") else None,
            calls_per_second=test.calls / test.span if measured else None,
            file=function.file or None,
            line=function.line or None,
            note="" if is_root else _NOTES[test.evidence][not node.share],
            children=[self._hypothesis(child) for child in node.children],
        )
        if self.culprit and test is self.culprit.test:
            inner = own
            for site, share in self._inlined:
                note = "inlined; by samples"
                child = Hypothesis(question="function", label=site.function, verdict="true", share=share, note=note)
                inner.children.insert(0, inner := child)
            inner.children[:0] = self._last_questions()
        return own

    def _last_questions(self) -> Iterator[Hypothesis]:
        if self._line:
            (file, line, _), share, call = self._line
            label = f"line {line}{call and ', '}{call}"
            yield Hypothesis(question="line", label=label, verdict="true", share=share, file=file, line=line)
        if self._when:
            yield Hypothesis(question="when", label=self._when[0], verdict="true", note=self._when[1])
        elif not self.is_done:
            yield Hypothesis(question="when", label="when")

    def conclusion(self, size: int, waiting: frozenset[int]) -> Conclusion:
        """`waiting` are the ranks that mostly wait."""
        node, many, call = self.culprit, len(self.group) > 1, self._line[2] if self._line else ""
        who = "All ranks" if len(self.group) == size and many else name_ranks(self.group).capitalize()
        path = [each.test.function.short_name for each in node.path] if node else []
        path += [site.function for site, _ in self._inlined]
        share = self._inlined[-1][1] if self._inlined else self.share * (node.own_share if node else 1)
        doing = f"{_DOING[self.why]} in {call}" if call and self.why == Why.WAITING else _DOING[self.why]
        message = f"{who} spend{'s' * (not many)} {share:.0%} of {'their' if many else 'its'} time {doing}"
        if path:
            message += f"{', within' if doing != _DOING[self.why] else ' in'} {path[-1]}"
            message += f" ({' > '.join(path if len(path) <= 8 else ['...', *path[-7:]])})" * (len(path) > 1)
        message += f", {self._when[1]}." if self._when else "."
        if self._line and not call:
            message += f" Line {self._line[0].line} alone takes {self._line[1]:.0%}."
        if (others := waiting - self.group) and self.why != Why.WAITING and self.share > 0.6:
            message += f" Meanwhile {name_ranks(others)} wait{'s' * (len(others) == 1)}."
        return Conclusion(
            why=CAUSES[self.why],
            ranks=sorted(self.group),
            share=share,
            function=path[-1] if path else None,
            path=path,
            place=self._place(),
            when=self._when[0] if self._when else None,
            message=message,
            advice=self._advice(size, bool(others)),
        )

    def _place(self) -> Place:
        """A function of the system's headers is blamed on its caller."""
        places = (
            [(each.test.function.file, each.test.function.line) for each in self.culprit.path] if self.culprit else []
        )
        places += [self._line[0][:2]] if self._line else []
        own = [(file, line) for file, line in places if file and not file.startswith("/usr/")]
        return Place(*own[-1]) if own else Place()

    def _advice(self, size: int, others_wait: bool) -> str:
        if self.why == Why.IO:
            return "Read and write less, or in larger pieces."
        if self.why == Why.COMPUTING:
            return "Share this work out among the ranks, or make it faster." if others_wait else "Make this faster."
        if self.why == Why.ASLEEP:
            return "It sleeps there, or waits for a lock, a thread or another process."
        if len(self.group) < size:
            return "The cure lies with the ranks that are late."
        return "They take turns in being late, or their messages are slow. The findings of the finished run tell which."


def _named(site: Site) -> str:
    return short_name(plain_name(site.function, is_fortran(site.file)))


def _all_of(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _all_of(node.children)


def when_in(course: Sequence[tuple[float, float]], window: float) -> tuple[When, str] | None:
    """Of a share at the end of each stretch. It is busy in those with a quarter of its usual peak."""
    if len(course) < 4 or not (peak := sorted(share for _, share in course)[len(course) * 9 // 10]):
        return None
    busy = [time for time, share in course if share >= peak / 4]
    first, last = course[0][0], course[-1][0]
    within = [time for time, _ in course if busy[0] <= time <= busy[-1]]
    quiet = max(window, 2 * max((b - a for a, b in pairwise(busy)), default=0))
    if last - busy[-1] > quiet:
        return "until", f"until {busy[-1]:.1f} s into the run"
    if len(busy) < 0.75 * len(within):
        return "bursts", f"in bursts that fill {len(busy) / len(within):.0%} of the time"
    if busy[0] - first > quiet:
        return "since", f"since {busy[0]:.1f} s into the run"
    return "throughout", f"all the way from {first:.1f} s to {last:.1f} s"
