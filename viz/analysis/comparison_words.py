"""A comparison in words, for the terminal and for pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from groundwork.words import counted, format_bytes, format_seconds
from viz.analysis.comparison import Comparison, Difference

ROWS_SHOWN = 8
_ALIKE = 0.02
_LONGEST_NAME = 48


@dataclass(frozen=True)
class Total:
    name: str
    unit: Literal["", "s", "bytes", "share"]
    a: float | None
    b: float | None

    def words(self) -> tuple[str, str, str]:
        """A, B, and the change."""
        forms: dict[str, Callable[[float], str]] = {
            "s": format_seconds,
            "bytes": format_bytes,
            "share": "{:.1%}".format,
        }
        a, b = ("-" if value is None else forms.get(self.unit, "{:,}".format)(value) for value in (self.a, self.b))
        if self.a is None or self.b is None or self.a == self.b:
            return a, b, ""
        return a, b, f"{(self.b - self.a) * 100:+.1f} points" if self.unit == "share" else relative(self.a, self.b)


def totals(comparison: Comparison) -> list[Total]:
    a, b = comparison.summaries
    factors = ("Parallel efficiency", "parallel"), ("Load balance", "load_balance"), ("Communication", "communication")
    return [
        Total("Duration", "s", a["duration"], b["duration"]),
        Total("Ranks", "", a["ranks"], b["ranks"]),
        Total("Computing, all ranks", "s", a["computing"], b["computing"]),
        Total("In MPI, all ranks", "s", a["in_mpi"], b["in_mpi"]),
        Total("Messages", "", a["messages"]["count"], b["messages"]["count"]),
        Total("Message volume", "bytes", a["messages"]["bytes"], b["messages"]["bytes"]),
        *(Total(name, "share", a["efficiency"][key], b["efficiency"][key]) for name, key in factors),
    ]


def relative(a: float, b: float) -> str:
    if not a:
        return "new" if b else ""
    if b >= 2 * a:
        return f"{b / a:,.{int(b < 100 * a)}f} times"
    return f"{b / a - 1:+.{int(abs(b / a - 1) < 0.1)}%}"


def difference_words(difference: Difference) -> tuple[str, str, str]:
    a, b = (format_seconds(part.per_rank) if part else "-" for part in (difference.a, difference.b))
    return a, b, "+" * (difference.change > 0) + format_seconds(difference.change)


def labels(comparison: Comparison) -> list[str]:
    return [
        f"{letter}: " + ", ".join(filter(None, [run.name, counted(summary["ranks"], "rank"), run.settings, lack]))
        for letter, run, summary in zip("AB", comparison.runs, comparison.summaries, strict=True)
        for lack in ["" if summary["complete"] else "incomplete"]
    ]


def verdict(comparison: Comparison) -> str:
    (a, b), speedup = comparison.summaries, comparison.speedup
    if speedup is None:
        return "A run with no events has no speed to compare."
    if abs(speedup - 1) < _ALIKE:
        words = "A and B took about as long"
    else:
        faster, slower = ("B", "A") if speedup > 1 else ("A", "B")
        words = f"{faster} is {max(speedup, 1 / speedup):,.2f} times as fast as {slower}"
    if a["ranks"] != b["ranks"]:
        cost = b["ranks"] / a["ranks"] / speedup
        words += (
            f". On {counted(b['ranks'], 'rank')} instead of {a['ranks']:,}, B costs {cost:,.2f} times the rank-seconds"
        )
    whole = a["complete"] and b["complete"]
    return f"{words}." + " The figures of an incomplete trace cover only what was recorded." * (not whole)


def describe_comparison(comparison: Comparison) -> str:
    """Plain text for a terminal."""
    blocks = [[*labels(comparison), verdict(comparison)]]
    tables = [[("", "A", "B", "Change"), *((total.name, *total.words()) for total in totals(comparison))]]
    remarks = [""]
    for by, found in comparison.differences.items():
        if found:
            rows = [(each.either.name, *difference_words(each)) for each in found[:ROWS_SHOWN]]
            tables.append([(f"Time per rank, by {by}", "A", "B", "Change"), *rows])
            remarks.append(f"and {len(found) - ROWS_SHOWN} more, which --json lists" * (len(found) > ROWS_SHOWN))
    width = min(_LONGEST_NAME, max(len(row[0]) for table in tables for row in table))
    for table, remark in zip(tables, remarks, strict=True):
        blocks.append([*(_line(row, width) for row in table), *filter(None, [remark])])
    return "\n\n".join("\n".join(block) for block in blocks)


def _line(row: Sequence[str], width: int) -> str:
    name = " ".join(row[0].split())
    name = name if len(name) <= width else name[: width - 3] + "..."
    return (f"{name:<{width}}" + "".join(f"{cell:>14}" for cell in row[1:])).rstrip()
