"""What a listener wants of a job's ranks, as lines of the control file."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from groundwork.errors import UserError
from groundwork.words import counted

CONTROL_FILE = "raw/control"
MOST_PROBES = 60  # on one rank at a time
DEFAULT_BUDGET, LEAST_BUDGET = 0.05, 0.005

# To list the functions; to sample the main thread; to count a function's calls; to time them too.
Kind = Literal["list", "sample", "count", "time"]


class Wish(NamedTuple):
    kind: Kind
    ranks: frozenset[int]
    function: int = 0


def order_line(listener: int, lease: float, budget: float, wishes: Iterable[Wish]) -> bytes:
    """It replaces the listener's last one, and holds for `lease` seconds from when a rank reads it."""
    items = [f"{wish.kind} {wish.function} {ranges_of(wish.ranks)}" for wish in wishes if wish.ranks]
    # The first line end closes whatever a broken connection has left of an earlier order.
    return ("\n" + "\t".join([f"want {listener} {round(lease * 1e3)} {round(budget * 1e6)}", *items]) + "\n").encode()


def ranges_of(ranks: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for rank in sorted(set(ranks)):
        if runs and runs[-1][1] == rank - 1:
            runs[-1][1] = rank
        else:
            runs.append([rank, rank])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def name_ranks(ranks: Iterable[int]) -> str:
    """As in 'rank 1' or 'ranks 0, 2-3'. A long list is cut short."""
    chosen = set(ranks)
    parts = ranges_of(chosen).split(",")
    if len(parts) > 6:
        return f"{len(chosen):,} ranks ({', '.join(parts[:4])}, ...)"
    return f"rank{'s' * (len(chosen) != 1)} {', '.join(parts)}"


def read_ranks(text: str, size: int) -> frozenset[int]:
    """Of a list such as '0,2-3'. Nothing, or 'all', means all."""
    if text.strip().lower() in ("", "all"):
        return frozenset(range(size))
    ranks: set[int] = set()
    for part in re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text).replace(",", " ").split() or [text]:
        found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part, re.ASCII)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise UserError(f"'{part}' is not a rank or a range of ranks.", "Write them as in 0,2-3, or write all.")
        if (last := int(found[2] or found[1])) >= size:
            raise UserError(f"There is no rank {last}: the job has {counted(size, 'rank')}.", "They count from 0.")
        ranks.update(range(int(found[1]), last + 1))
    return frozenset(ranks)


def read_budget(text: str) -> float:
    """Of a percentage, with or without its sign."""
    found = re.fullmatch(r"\s*(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})\s*%?\s*", text, re.ASCII)
    if not found or not LEAST_BUDGET <= float(found[1]) / 100 <= 1:
        advice = f"Give a percentage of the job's time from {100 * LEAST_BUDGET:g} to 100, such as 5%."
        raise UserError(f"'{text}' is not a budget.", advice)
    return float(found[1]) / 100
