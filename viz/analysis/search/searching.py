"""The search itself: why the time goes, on which ranks, and then a branch for each answer."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from tracer.probes.functions import Functions
from tracer.probes.orders import DEFAULT_BUDGET, Wish, name_ranks
from tracer.probes.reports import NOTHING, Amounts, Report, Why, added
from viz.analysis.search.branch import Branch, Locate
from viz.analysis.search.outcome import Conclusion, Hypothesis, Outcome

_WORTH_ASKING = 0.2  # of a rank's time
_ALIKE = 0.7  # ranks with this much of the worst one's share are one group
_MOST_PASSES = 3
_LABELS = {Why.COMPUTING: "Computing", Why.WAITING: "Waiting in MPI", Why.ASLEEP: "Waiting outside MPI", Why.IO: "I/O"}
_BLIND = "The trace has reached its size limit, so time in MPI looked like computing. Raise --trace-limit."


class _Pass:
    """The program may move on to another phase, and then the search starts again."""

    def __init__(self) -> None:
        self.reports: dict[int, list[Report]] = defaultdict(list)
        self.branches: list[Branch] | None = None  # None while it asks why
        self._sums: dict[int, Amounts] = defaultdict(lambda: NOTHING)

    def take(self, report: Report) -> None:
        if self.branches is None:
            self.reports[report.rank].append(report)
            self._sums[report.rank] = added(self._sums[report.rank], report.samples)
        for branch in self.branches or ():
            branch.take(report)

    def shares(self, why: Why) -> dict[int, float]:
        return {rank: sums[why] / total for rank, sums in self._sums.items() if (total := sum(sums))}

    def group(self, why: Why) -> dict[int, float]:
        shares = self.shares(why)
        worst = max(shares.values(), default=0)
        return {rank: share for rank, share in shares.items() if share >= _ALIKE * worst and worst >= _WORTH_ASKING}

    def hypothesis(self, why: Why, size: int) -> Hypothesis:
        shares = self.shares(why)
        own = Hypothesis(question="why", label=_LABELS[why], share=fmean(shares.values()) if shares else None)
        branch = next((each for each in self.branches or () if each.why == why), None)
        own.verdict = "testing" if self.branches is None else "true" if branch else "false" if shares else "unknown"
        if branch:
            label = "all ranks" if len(branch.group) == size > 1 else name_ranks(branch.group)
            probed = branch.descent.ranks
            note = f"probed on {name_ranks(probed)}" * (probed != branch.group)
            found = Hypothesis(question="rank", label=label, verdict="true", share=branch.share, note=note)
            found.children = branch.hypotheses()
            own.children = [found]
            if rest := {rank: share for rank, share in shares.items() if rank not in branch.group}:
                share = fmean(rest.values())
                own.children.append(Hypothesis(question="rank", label=name_ranks(rest), verdict="false", share=share))
        return own

    def conclusions(self, size: int) -> list[Conclusion]:
        """Ranks that wait for others are the effect, so they come after the cause."""
        waiting = frozenset(rank for rank, share in self.shares(Why.WAITING).items() if share >= 0.4)
        done = [branch for branch in self.branches or () if branch.is_done]
        has_cause = any(each.why != Why.WAITING and each.share > 0.6 and waiting - each.group for each in done)
        done.sort(key=lambda branch: (has_cause and branch.why == Why.WAITING, -branch.share))
        return [branch.conclusion(size, waiting) for branch in done]


class Search:
    """Send its `wishes` to the job, and let it `take` the reports, until it `is_done`."""

    def __init__(
        self,
        functions: Functions,
        size: int,
        locate: Locate,
        budget: float = DEFAULT_BUDGET,
        window: float = 1.0,
        method: str = "patches",
    ) -> None:
        """Each question is measured for at least `window` seconds."""
        self._functions, self._size, self._locate = functions, size, locate
        self._budget, self._window, self._method = budget, window, method
        self._passes = [_Pass()]
        self._refused: dict[tuple[int, int], str] = {}
        self._spent: dict[int, float] = defaultdict(float)
        self._spans: dict[int, float] = defaultdict(float)
        self._probed: set[int] = set()
        self._is_blind = self._is_cut_short = self.is_done = False

    def wishes(self) -> list[Wish]:
        branches = self._passes[-1].branches
        if self.is_done or branches is None:
            return [Wish("sample", frozenset(range(self._size)))] * (not self.is_done)
        wishes = [Wish("sample", each.descent.ranks) for each in branches if not each.is_done]
        return wishes + [Wish("time", each.descent.ranks, number) for each in branches for number in each.wanted]

    def charge(self, report: Report) -> None:
        """For a stretch that cost something, but answers no question."""
        self._spent[report.rank] += report.spent
        self._spans[report.rank] += report.span

    def take(self, reports: Iterable[Report]) -> None:
        current = self._passes[-1]
        for report in reports:
            self.charge(report)
            self._is_blind |= report.is_blind
            self._probed |= set(report.readings) | {n for n, reason in report.dropped.items() if reason == "costly"}
            self._refused |= {
                (report.rank, number): reason
                for number, reason in report.dropped.items()
                if reason in ("costly", "impossible", "full")
            }
            current.take(report)
        if current.branches is None:
            spans = [sum(each.span for each in own) for own in current.reports.values()]
            if (len(spans) == self._size and min(spans) >= 2 * self._window) or max(
                spans, default=0
            ) > 10 * self._window:
                self._branch_out(current)
            return
        for branch in current.branches:
            branch.advance(self._refused, self._locate)
        if all(branch.is_done for branch in current.branches):
            if any(branch.has_passed for branch in current.branches) and len(self._passes) < _MOST_PASSES:
                self._passes.append(_Pass())
            else:
                self.is_done = True

    def _branch_out(self, current: _Pass) -> None:
        groups = {why: group for why in Why if (group := current.group(why))}
        current.branches = [Branch(why, group, self._functions, self._window) for why, group in groups.items()]
        for branch in current.branches:
            branch.trusts_callers = self._method != "switches"
            for rank in branch.descent.ranks:
                for report in current.reports[rank]:
                    branch.take(report)
            branch.descent.begin()

    def finish(self) -> None:
        """The job has ended, or the user has had enough."""
        if self.is_done:
            return
        current = self._passes[-1]
        if current.branches is None and len(self._passes) > 1:
            self._passes.pop()
        else:
            self._is_cut_short = True
            if current.branches is None:
                self._branch_out(current)
            for branch in current.branches or ():
                if not branch.is_done:
                    branch.finish(self._locate)
        self.is_done = True

    def outcome(self) -> Outcome:
        passes = self._passes[::-1]  # what goes on now matters most
        trees = [[each.hypothesis(why, self._size) for why in _LABELS] for each in passes]
        if len(passes) > 1:
            trees = [
                [Hypothesis(question="when", label=f"Phase {len(passes) - at}", verdict="true", children=tree)]
                for at, tree in enumerate(trees)
            ]
        costs = [self._spent[rank] / span for rank, span in self._spans.items()]
        return Outcome(
            finished=self.is_done and not self._is_cut_short,
            seconds=max(self._spans.values(), default=0),
            budget=self._budget,
            cost=max(costs, default=None),
            method=self._method,
            probes=len(self._probed),
            hypotheses=[hypothesis for tree in trees for hypothesis in tree],
            conclusions=[conclusion for each in passes for conclusion in each.conclusions(self._size)],
            notes=[_BLIND] * self._is_blind,
        )
