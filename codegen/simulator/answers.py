"""Stands in for the code steps: how long they take, and what their results would have decided."""

from collections import Counter, defaultdict

from codegen.checker.values import Cell, Fault, Unknown
from codegen.simulator.inputs import Asked, Assumptions, Question, Timings
from groundwork.findings import Place

_LONGEST_STEP = 1e6  # seconds


class Answers:
    def __init__(self, assumptions: Assumptions, timings: Timings) -> None:
        self._assumptions, self._timings = assumptions, timings
        self._taken: Counter[str] = Counter()
        self.runs: Counter[str] = Counter()  # how often each code step ran
        self.used: dict[tuple[Place, Asked], float] = {}
        self.costless: dict[Place, None] = {}
        self.stated: defaultdict[str, float] = defaultdict(float)  # the sum of each step's own `cost`

    def number(self, asked: Asked, place: Place, unit: int = 1) -> float:
        """`unit` is the bytes of an element. Raises Question."""
        step, assumptions = place.step or "", self._assumptions
        if (answer := assumptions.given.get(step)) is None:
            if (step, asked) not in assumptions.observed:
                raise Question(asked, place)
            answer = assumptions.observed[step, asked] / unit
        answer = self.used[place, asked] = answer if asked == "share" else round(answer)
        return answer

    def size(self, count: Cell, unit: int, place: Place) -> int:
        """In bytes."""
        return int(self.number("elements", place, unit) if type(count) is Unknown else count) * unit

    def seconds(self, place: Place, cost: Cell) -> float:
        """`cost` is the step's own, if it has one."""
        step = place.step or ""
        self.runs[step] += 1
        if cost is not None and type(cost) is not Unknown:
            if not 0 <= cost <= _LONGEST_STEP:
                advice = f"A cost is from 0 to {_LONGEST_STEP:,.0f} seconds."
                raise Fault("bad_cost", f"finds that this step costs {cost:g} seconds", advice)
            self.stated[step] += cost
            return float(cost) * self._timings.factors.get(step, 1)
        if durations := self._timings.durations.get(step):
            self._taken[step] += 1
            return durations[(self._taken[step] - 1) % len(durations)]
        self.costless[place] = None
        return 0
