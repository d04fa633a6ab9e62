"""What a search has found so far: its tree of hypotheses and its conclusions, as JSON and as text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from groundwork.errors import UserError
from groundwork.files import read_versioned_json, write_versioned_json
from groundwork.findings import Place
from groundwork.words import counted, format_seconds

FORMAT = 1

Verdict = Literal["testing", "true", "false", "unknown"]
Cause = Literal["computing", "waiting", "io"]
CAUSES: tuple[Cause, ...] = ("computing", "waiting", "io", "waiting")  # by Why
VERDICT_WORDS: dict[Verdict, str] = {"testing": "...", "true": "yes", "false": "no", "unknown": "?"}


class Hypothesis(BaseModel):
    question: Literal["why", "rank", "function", "line", "when"]
    label: str
    verdict: Verdict = "testing"
    share: float | None = None  # of the time of the ranks in question
    calls_per_second: float | None = None
    file: str | None = None
    line: int | None = None
    note: str = ""
    children: list["Hypothesis"] = []

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else ""

    @property
    def details(self) -> str:
        rate = self.calls_per_second
        return "; ".join(filter(None, [f"{format_rate(rate)} calls/s" if rate else "", self.note]))


class Conclusion(BaseModel):
    why: Cause
    ranks: list[int]
    share: float
    function: str | None  # None if no function could be blamed
    path: list[str]  # the calls that lead to it, itself last
    place: Place
    when: Literal["throughout", "since", "until", "bursts"] | None
    message: str
    advice: str

    def __str__(self) -> str:
        place = str(self.place)
        return " ".join(filter(None, [place and f"{place}:", self.message, self.advice]))


class Outcome(BaseModel):
    finished: bool = False  # or the job, or the user, ended it first
    seconds: float = 0.0
    budget: float
    cost: float | None = None  # the share of its time that the search cost the rank that it cost most
    method: str = ""
    probes: int = 0  # how many functions have had one
    hypotheses: list[Hypothesis] = []
    conclusions: list[Conclusion] = []
    notes: list[str] = []

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @property
    def expense(self) -> str:
        if self.cost is None:
            return ""
        return (
            f"{counted(self.probes, 'probe')} in {format_seconds(self.seconds)} cost {self.cost:.2%} "
            f"of the job's time, against a budget of {100 * self.budget:g}%."
        )


def format_rate(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}"


def walk(hypotheses: Sequence[Hypothesis], depth: int = 0) -> Iterator[tuple[int, Hypothesis]]:
    for each in hypotheses:
        yield depth, each
        yield from walk(each.children, depth + 1)


def describe_search(outcome: Outcome) -> str:
    rows = [(f"{'  ' * depth}{each.label}", each) for depth, each in walk(outcome.hypotheses)]
    width, places = min(60, max((len(row[0]) for row in rows), default=0)), [len(each.place) for _, each in rows]
    tree = [
        f"{label:{width}}  {VERDICT_WORDS[each.verdict]:3}  {'' if each.share is None else f'{each.share:.0%}':>4}  "
        f"{each.place:{max(places)}}  {each.details}".rstrip()
        for label, each in rows
    ]
    ending = [*(f"note: {note}" for note in outcome.notes), outcome.expense]
    return "\n\n".join(filter(None, ["\n".join(tree), *map(str, outcome.conclusions), "\n".join(ending).strip()]))


def save_search(outcome: Outcome, path: Path) -> None:
    write_versioned_json(path, FORMAT, outcome.as_json())


def load_search(path: Path) -> Outcome:
    try:
        return Outcome.model_validate(read_versioned_json(path, FORMAT, "search", 4 << 20))
    except ValidationError as error:
        first = error.errors()[0]
        message = f"This search is damaged at '{'.'.join(map(str, first['loc'][:8]))}': {first['msg']}."
        raise UserError(message, "Copy the run folder again.", Place(str(path))) from None
