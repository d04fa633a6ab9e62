"""Quantities in words, and round values for their axes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from groundwork.words import format_bytes, format_seconds

Tick = tuple[float, str]
_TINY = 1e-290


def format_number(value: float) -> str:
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.3g}"


def format_share(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


@dataclass(frozen=True)
class Unit:
    words: Callable[[float], str]
    multiples: tuple[tuple[str, float], ...] = (("", 1),)  # suffixes with their sizes, the largest first
    whole: bool = False  # no ticks between whole numbers

    def ticks(self, low: float, high: float, most: int) -> list[Tick]:
        """About `most` round steps. The first tick is at or below `low`, and the last at or above `high`."""
        if high - low <= max(1e-12 * abs(high), _TINY):
            high = low + (abs(low) / 10 if abs(low) > _TINY else 1)
        suffix, size = self._multiple(max(abs(low), abs(high)))
        wanted = (high / size - low / size) / max(most, 1)
        if self.whole and size == 1:
            wanted = max(wanted, 1)
        step = round_step(wanted)
        first, last = math.floor(low / size / step + 1e-9), math.ceil(high / size / step - 1e-9)
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        largest = max(abs(first), abs(last))
        plain = decimals <= 6 and largest * step < 1e12
        form = f",.{decimals}f" if plain else f".{len(str(largest)) + 1}g"
        return [(n * step * size, f"{n * step:{form}}{suffix}" if n else "0") for n in range(first, last + 1)]

    def short(self, value: float) -> str:
        """For an axis or a cell."""
        suffix, size = self._multiple(abs(value))
        return format_number(value / size) + suffix if value else "0"

    def _multiple(self, value: float) -> tuple[str, float]:
        return next((each for each in self.multiples if value >= each[1] * 0.9995), self.multiples[-1])


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on, at any scale, that is no less."""
    power = 10.0 ** math.floor(math.log10(max(least, 1e-300)))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least * (1 - 1e-9))


def named_unit(name: str) -> Unit:
    """For a counter, whose unit is any text."""
    known = {"s": SECONDS, "B": BYTES, "bytes": BYTES}
    return known.get(name) or Unit(lambda value: f"{value:,.6g} {name}".rstrip())


NUMBER = Unit(format_number)
COUNT = Unit(format_number, ((" G", 1e9), (" M", 1e6), ("", 1)), whole=True)
SHARE = Unit(format_share, (("%", 0.01),))
SECONDS = Unit(format_seconds, ((" s", 1), (" ms", 1e-3), (" µs", 1e-6), (" ns", 1e-9)))
NANOSECONDS = Unit(lambda time: format_seconds(time / 1e9), ((" s", 1e9), (" ms", 1e6), (" µs", 1e3), (" ns", 1)), True)
BYTES = Unit(format_bytes, ((" GiB", 1 << 30), (" MiB", 1 << 20), (" KiB", 1 << 10), (" B", 1)), whole=True)
