"""Round times for a ruler, each with its unit."""

from itertools import count

UNITS = (("s", 9), ("ms", 6), ("µs", 3), ("ns", 0))  # with their powers of ten in nanoseconds


def ticks(start: int, end: int, most: int) -> list[tuple[int, str]]:
    """At most `most` + 1 round times from start to end, with as many digits as tell them apart."""
    step, power = next(
        (digit * 10**power, power)
        for power in count()
        for digit in (1, 2, 5)
        if digit * 10**power * max(most, 1) >= end - start
    )
    unit, unit_power = next((unit for unit in UNITS if end >= 2 * 10 ** unit[1]), UNITS[-1])
    decimals = max(0, unit_power - power)
    times = range(-(-start // step) * step, end + 1, step)
    return [(time, f"{time / 10**unit_power:,.{decimals}f} {unit}" if time else "0") for time in times]


def describe_range(start: int, end: int) -> str:
    """Its two ends, with enough digits to tell them apart."""
    unit, unit_power = next((unit for unit in UNITS if end >= 10 ** unit[1]), UNITS[-1])
    decimals = max(0, min(unit_power, unit_power - len(str(end - start)) + 3))
    first, last = (f"{time / 10**unit_power:,.{decimals}f}" for time in (start, end))
    return f"{first if start else 0} to {last} {unit}"
