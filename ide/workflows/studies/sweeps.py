"""What people type for a sweep, and the values that it gives to each run."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from groundwork.errors import UserError, did_you_mean
from remote.hosts.resources import seconds_in
from viz.analysis.scaling.study import MOST_RANKS, MOST_RUNS, Design, Point

RANKS, THREADS = "ranks", "threads"  # {ranks} in an argument
PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")

_RANKS_FORM = "Write numbers and ranges with commas between them, as in 1,2,4 or 2-8, or 1-64x2 to double."
_RANGE = re.compile(r"([0-9]{1,9})(?:(?:-|\.\.)([0-9]{1,9})(?:x([0-9]{1,9}))?)?")
_NUMBER = re.compile(r"\+?([0-9]{1,18}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def parse_ranks(text: str, what: str = RANKS) -> list[int]:
    sizes: set[int] = set()
    for word in text.replace(",", " ").split():
        if not (found := _RANGE.fullmatch(word)):
            raise UserError(f"'{word}' is not a number of {what}.", _RANKS_FORM)
        size, last, factor = int(found[1]), int(found[2] or found[1]), found[3] and int(found[3])
        if size < 1 or last > MOST_RANKS:
            raise UserError(f"A program cannot run on {word} {what}.", f"Choose from 1 to {MOST_RANKS:,}.")
        if last < size or factor in (0, 1):
            raise UserError(f"The range '{word}' does not go up.", _RANKS_FORM)
        while size <= last:
            sizes.add(size)
            size = size * factor if factor else size + 1
            if len(sizes) > MOST_RUNS:
                raise UserError(f"'{word}' makes more than {MOST_RUNS:,} sizes.", _RANKS_FORM)
    if not sizes:
        raise UserError(f"No numbers of {what} are given.", _RANKS_FORM)
    return sorted(sizes)


def parse_sweeps(settings: Iterable[str]) -> dict[str, list[str]]:
    swept: dict[str, list[str]] = {}
    for text in settings:
        name, equals, listed = (part.strip() for part in text.partition("="))
        values = [value.strip().replace("\\,", ",") for value in re.split(r"(?<!\\),", listed)]
        if not (equals and name.isidentifier() and text.isprintable()):
            raise UserError(f"'{text}' does not set a parameter.", "Write NAME=VALUE or NAME=VALUE,VALUE.")
        if not all(values):
            raise UserError(f"A value of '{name}' is empty.", f"Write {name}=VALUE,VALUE, and \\, for a comma in one.")
        if name in swept:
            raise UserError(f"The parameter '{name}' is given twice.", "List its values once, with commas.")
        swept[name] = list(dict.fromkeys(values))
    return swept


def parse_weak(words: Iterable[str], parameters: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """Each is NAME, or NAME^POWER."""
    powers = {}
    for word in words:
        name, caret, power = (part.strip() for part in word.partition("^"))
        if name not in parameters:
            advice = did_you_mean(name, parameters, f"Give its value for one rank, as in {name}=1000.")
            raise UserError(f"There is no parameter '{name}' to grow with the ranks.", advice)
        found = re.fullmatch(r"\(?([0-9]{1,3}(?:\.[0-9]+)?)(?:/([1-9][0-9]?))?\)?", power if caret else "1")
        powers[name] = float(found[1]) / int(found[2] or 1) if found else 0
        if not 0 < powers[name] <= 4:
            raise UserError(f"'{power}' is not a power above 0 and up to 4.", f"Write {name}, or as in {name}^1/2.")
        for value in parameters[name]:
            grown(name, value, 1, 1)
    return powers


def as_seconds(text: str, what: str) -> float:
    with suppress(ValueError):
        return float(seconds_in(text.strip()))
    if not _NUMBER.fullmatch(text.strip()) or not 1e-9 <= float(text) <= 1e9:
        raise UserError(f"'{text}' is not {what}.", "Give a number of seconds above 0, or write as in 10m.")
    return float(text)


def grown(name: str, value: str, ranks: int, power: float) -> str:
    """A whole number stays one."""
    if not _NUMBER.fullmatch(value) or not float(value):
        raise UserError(f"'{name}' cannot grow with the ranks: '{value}' is not a number above 0.", "Give it one.")
    if value.lstrip("+").isdigit():
        return str(int(value) * ranks ** int(power) if power % 1 == 0 else round(int(value) * math.pow(ranks, power)))
    return f"{float(value) * math.pow(ranks, power):.15g}"


def values_at(design: Design, point: Point) -> dict[str, str]:
    return {
        name: grown(name, value, point.ranks, design.weak[name]) if name in design.weak else value
        for name, value in design.settings()[point.series].items()
    }


def filled(words: Iterable[str], values: Mapping[str, str]) -> list[str]:
    return [PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word) for word in words]
