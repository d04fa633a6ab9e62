"""Where one kind of time goes on some ranks: down the calls, a probe for each question.

Shares here are of that kind of time. Unlike shares of all time, they hold still while the machine's load changes, so
levels that were measured one after another can be compared.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

from tracer.probes.functions import Function, Functions
from tracer.probes.reports import NOTHING, Amounts, Report, Spot, Why, added
from viz.analysis.search.outcome import Verdict

_AT_ONCE, _MOST_CALLEES, _MOST_TESTS, _DEEPEST = 16, 12, 200, 40
_LEAST_SHARE, _LEAST_PART = 0.05, 0.2  # of all the time, and of the time that is to be explained
_ENOUGH_SPOTS, _FEW_CALLS = 10, 4

# Measured by its probe; or it was never entered, or too often, or can have no probe, or the search ended first.
Evidence = Literal["probe", "silent", "costly", "impossible", "late"]


@dataclass(eq=False)
class Test:
    function: Function
    origin: "Test | None"  # whose callee it was taken for
    verdict: Verdict = "testing"
    evidence: Evidence = "probe"
    share: float = 0.0
    is_open: bool = False  # its probe is asked for
    waited: float = 0.0
    spans: dict[int, float] = field(default_factory=dict)  # for how long each rank has measured it
    entered: set[int] = field(default_factory=set)  # the ranks on which it has been called
    calls: int = 0
    seconds: float = 0.0
    samples: Amounts = NOTHING  # within the function
    all_samples: Amounts = NOTHING  # of the same stretches

    @property
    def span(self) -> float:
        return sum(self.spans.values())


@dataclass(eq=False)
class Node:
    """A test in its place in the tree of calls."""

    test: Test
    verdict: Verdict
    share: float
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    @property
    def own_share(self) -> float:
        return self.share - sum(child.share for child in self.children)

    @property
    def path(self) -> list["Node"]:
        return [*self.parent.path, self] if self.parent else [self]


class Descent:
    def __init__(self, why: Why, ranks: frozenset[int], share: float, functions: Functions, window: float) -> None:
        """`share` is how much of their time these ranks have given to it so far."""
        self.why, self.ranks, self._share, self.functions, self._window = why, ranks, share, functions, window
        self.threshold = max(_LEAST_SHARE / share, _LEAST_PART)
        self._callers: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))  # by callee
        self.spots: Counter[Spot] = Counter()
        self._by_function: Counter[int] = Counter()
        self.tests = {root.id: Test(root, None, "true", "silent", 1) for root in functions.roots}
        self._roots = set(self.tests.values())

    def begin(self) -> None:
        """Once the samples so far have been taken in, since they say what to try first."""
        for root in list(self.tests.values()):
            self._descend(root)
        self.advance({})

    @property
    def wanted(self) -> list[int]:
        return [number for number, test in self.tests.items() if test.is_open]

    @property
    def is_done(self) -> bool:
        return all(test.verdict != "testing" for test in self.tests.values())

    @property
    def has_samples(self) -> bool:
        return self._by_function.total() >= _ENOUGH_SPOTS

    def take(self, report: Report) -> None:
        for spot, count in report.spots.items():
            if spot.why == self.why:
                self.spots[spot] += count
                if function := self.functions.holding(spot.address):
                    self._by_function[function.id] += count
        for (callee, caller), count in report.callers.items():
            self._callers[callee][caller] += count
        for number in self.wanted:
            test = self.tests[number]
            test.waited += report.span / len(self.ranks)
            if (reading := report.readings.get(number)) and reading.seconds is not None:
                is_first = bool(reading.calls) and report.rank not in test.entered
                test.entered |= {report.rank} if reading.calls else set()
                if is_first and reading.calls <= _FEW_CALLS:  # the long call before these has been missed
                    test.spans.pop(report.rank, None)
                    continue
                test.spans[report.rank] = test.spans.get(report.rank, 0) + report.span
                test.calls, test.seconds = test.calls + reading.calls, test.seconds + reading.seconds
                test.samples = added(test.samples, reading.samples)
                test.all_samples = added(test.all_samples, report.samples)
                if calling := self.functions.holding(reading.caller):
                    self._callers[number][calling.id] += reading.seconds
                # When this kind of time has all but ceased, what is left of it explains nothing.
                whole = max(self.of_all_time(1, test.all_samples), self._share / 2)
                test.share = min(1, self.of_all_time(test.seconds / test.span, test.samples) / whole)

    def of_all_time(self, inside: float, samples: Amounts) -> float:
        """The timer says how long, and the samples what for. They miss what only other threads run."""
        return min(1, inside) * (samples[self.why] / sum(samples) if any(samples) else self.why == Why.COMPUTING)

    def _caller(self, number: int) -> int | None:
        callers = self._callers[number]
        return max(callers, key=callers.__getitem__, default=None)

    def sampled(self, numbers: set[int]) -> float:
        return sum(self._by_function[number] for number in numbers) / max(1, self.spots.total())

    def advance(self, refused: dict[tuple[int, int], str]) -> None:
        """`refused` says, by rank and function, why a probe could not stay."""
        for number in self.wanted:
            test = self.tests[number]
            reasons = {refused.get((rank, number)) for rank in self.ranks} - {None}
            watched = test.span / max(1, len(test.spans))
            is_close = self.threshold / 2 < test.share < 1.5 * self.threshold
            if reasons or (not watched and test.waited > 10 * self._window + 10):
                self._settle(test, "costly" if "costly" in reasons else "impossible")
            elif watched >= 0.99 * self._window * (3 if is_close else 1):
                self._settle(test, "probe" if test.entered or test.seconds else "silent")
        while self._open_more() or (self.is_done and self._try_strays()):
            pass

    def cut_short(self) -> None:
        """The questions that are left get the answer that the probes so far, or the samples, can give."""
        while not self.is_done or (self.has_samples and self._try_strays()):
            test = next(test for test in self.tests.values() if test.verdict == "testing")
            self._settle(test, "probe" if test.calls or test.seconds else "late")

    def _open_more(self) -> bool:
        waiting = [test for test in self.tests.values() if test.verdict == "testing" and not test.is_open]
        if unfit := [test for test in waiting if not test.function.can_probe]:
            self._settle(unfit[0], "impossible")
            return True
        for test in sorted(waiting, key=lambda test: -self._promise(test.function.id))[: _AT_ONCE - len(self.wanted)]:
            test.is_open = True
        return False

    def _promise(self, number: int) -> float:
        return self.sampled(self.functions.reachable([number]))

    def _settle(self, test: Test, evidence: Evidence) -> None:
        test.is_open, test.evidence, number = False, evidence, test.function.id
        if evidence == "probe":
            test.verdict = "true" if test.share >= self.threshold else "false"
        else:
            # A call that began before its probe is never seen. Then what it calls has to speak for it.
            test.share = self.sampled({number})
            may_hold = not self.has_samples or self._promise(number) >= self.threshold
            test.verdict = "true" if test.share >= self.threshold else "unknown" if may_hold else "false"
        if test.verdict != "false":
            self._descend(test)
        if test.verdict == "true" and (caller := self._caller(number)):
            self._add(caller, None)

    def _add(self, number: int, origin: Test | None) -> bool:
        if number in self.tests or number not in self.functions.by_id or len(self.tests) >= _MOST_TESTS:
            return False
        self.tests[number] = Test(self.functions.by_id[number], origin)
        return True

    def _descend(self, test: Test) -> None:
        callees = sorted(self.functions.callees.get(test.function.id, ()), key=lambda n: (-self._promise(n), n))
        for number in callees[: _MOST_CALLEES if self.has_samples else None]:
            self._add(number, test)

    def _try_strays(self) -> bool:
        """Functions that are called through pointers. Without samples, any that no code names may be one."""
        if self.has_samples:
            strays = [number for number in self._by_function if self.sampled({number}) >= self.threshold / 2]
        else:
            named = set[int]().union(*self.functions.callees.values())
            strays = [number for number, each in self.functions.by_id.items() if each.can_probe and number not in named]
        return sum(self._add(number, None) for number in strays) > 0

    def tree(self, trusts_callers: bool = True) -> list[Node]:
        nodes = {number: Node(test, test.verdict, test.share) for number, test in self.tests.items()}
        for node in nodes.values():
            for parent in () if node.test in self._roots else self._parents(node, nodes, trusts_callers):
                if node not in (path := parent.path) and len(path) < _DEEPEST:
                    node.parent = parent
                    parent.children.append(node)
                    break
        for node in sorted(nodes.values(), key=lambda node: -len(node.path)):
            node.children.sort(key=lambda child: -child.share)
            if node.test.evidence != "probe" and node.test not in self._roots and node.verdict != "testing":
                node.share = min(1, node.share + sum(child.share for child in node.children))
                if node.share >= self.threshold:
                    node.verdict = "true"
                elif node.test.evidence == "silent" and all(child.verdict != "testing" for child in node.children):
                    node.verdict, node.children = "false", [child for child in node.children if child.share]
        return sorted((node for node in nodes.values() if not node.parent), key=lambda node: -node.share)

    def _parents(self, node: Node, nodes: dict[int, Node], trusts_callers: bool) -> list[Node]:
        """The likeliest first. A switch in an inlined function takes its host's caller for its own."""
        test, callees = node.test, self.functions.callees
        caller = self._caller(test.function.id)
        measured = [nodes[caller]] if caller in nodes else []
        naming = [each for number, each in nodes.items() if test.function.id in callees.get(number, ())]
        fitting = sorted(
            (each for each in naming if each.verdict == "true" and each.share >= 0.7 * node.share),
            key=lambda each: (each.test in self._roots, each.share),
        )
        origin = [nodes[test.origin.function.id]] if test.origin else []
        rest = [*origin, *naming, *(nodes[root.id] for root in self.functions.roots)]
        return [*measured, *fitting, *rest] if trusts_callers else [*fitting, *measured, *rest]
