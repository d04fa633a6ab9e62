"""Laws of scaling, and their fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from groundwork.words import format_seconds
from tracer.table import Floats

FEWEST_FOR_SHARE = 2  # sizes above one rank
FEWEST_FOR_LAW = 5  # with fewer, some of the many candidates fits any noise
HORIZON = 16  # how many times the largest size a law is trusted for

_POWERS = [Fraction(text) for text in ("1/4", "1/3", "1/2", "2/3", "3/4", "1", "3/2", "2", "3")]
_TERMS = [
    *((Fraction(0), logs, 0) for logs in (1, 2)),
    *((power, logs, 0) for power in _POWERS for logs in (0, 1, 2)),
    *((-power, logs, 0) for power in _POWERS for logs in (0, 1)),
    (Fraction(-1), 0, 1),  # work that is shared by all but a master
]
_EXACT = 1e-9
_NEGLIGIBLE = 0.1  # of the time that perfect scaling would give


def karp_flatt(ranks: int, speedup: float) -> float | None:
    return (1 / speedup - 1 / ranks) / (1 - 1 / ranks) if ranks > 1 else None


def amdahl(serial: float, ranks: ArrayLike) -> Floats:
    return np.asarray(1 / (serial + (1 - serial) / np.asarray(ranks, float)))


def gustafson(serial: float, ranks: ArrayLike) -> Floats:
    return np.asarray(serial + (1 - serial) * np.asarray(ranks, float))


SPEEDUP_LAWS = {"Amdahl": amdahl, "Gustafson": gustafson}


def fit_amdahl(ranks: Sequence[int], speedups: Sequence[float]) -> float | None:
    """The serial share with the least squared relative error of time."""
    p, s = np.array(ranks, float), np.array(speedups, float)
    return _share((1 - 1 / p) * s, 1 - s / p)


def fit_gustafson(ranks: Sequence[int], speedups: Sequence[float]) -> float | None:
    """The serial share with the least squared error of efficiency."""
    p, s = np.array(ranks, float), np.array(speedups, float)
    return _share(1 - 1 / p, 1 - s / p)


def _share(x: Floats, y: Floats) -> float | None:
    return float(np.clip(x @ y / (x @ x), 0, 1)) if np.count_nonzero(x) >= FEWEST_FOR_SHARE else None


@dataclass(frozen=True)
class Law:
    """Seconds on p ranks: constant + factor * (p - shift)^power * log2(p)^logs."""

    constant: float
    factor: float = 0.0
    power: Fraction = Fraction(0)
    logs: int = 0
    shift: int = 0
    error: float = 0.0  # the mean relative error at a size that was left out of the fit

    def at(self, ranks: ArrayLike) -> Floats:
        return np.asarray(np.maximum(0, self.constant + self.factor * _term(ranks, self.power, self.logs, self.shift)))

    def __str__(self) -> str:
        if not self.factor:
            return format_seconds(self.constant)
        power = abs(self.power)
        p = "p" if power == 1 else f"p^{power}" if power.denominator == 1 else f"p^({power})"
        p = f"(p - {self.shift})" if self.shift else p
        log = ("", " · log2(p)", " · log2(p)^2")[self.logs]
        term = format_seconds(abs(self.factor)) + (f" · {p}{log}" if self.power > 0 else log)
        term += f" / {p}" * (self.power < 0)
        if abs(self.constant) <= 1e-7 * abs(self.factor):
            return term
        if self.constant < 0:
            return f"{term} - {format_seconds(-self.constant)}"
        return f"{format_seconds(self.constant)} {'+' if self.factor > 0 else '-'} {term}"


def _term(ranks: ArrayLike, power: Fraction, logs: int, shift: int) -> Floats:
    p = np.asarray(ranks, float)
    return np.asarray((p - shift) ** float(power) * np.log2(p) ** logs)


def fit_law(ranks: Sequence[int], seconds: Sequence[float]) -> Law | None:
    """The candidate that best foretells each size from the others. An odd one must earn its place."""
    if len(ranks) < FEWEST_FOR_LAW:
        return None
    y = np.array(seconds, float)
    if not y.any():
        return Law(0.0)
    scale = np.maximum(y, np.median(y[y > 0]) / 4)  # errors are relative, but a time near 0 must not rule the fit
    ones = np.ones_like(y)
    (constant,), error = _solve([ones], y, scale)
    best, least = Law(constant, error=error), error / 2
    for power, logs, shift in _TERMS:
        if min(ranks) <= shift:
            continue
        term = _term(ranks, power, logs, shift)
        (constant, factor), error = _solve([ones, term], y, scale)
        if power < 0 and constant < 0:  # it would fall below zero
            constant, ((factor,), error) = 0.0, _solve([term], y, scale)
        if factor < 0 and (power >= 0 or logs):
            continue
        oddness = (power.denominator > 1) + (power.denominator > 2) + (logs > 1) + bool(logs and power)
        if (score := error * 1.5**oddness + _EXACT) < least:
            best, least = Law(constant, factor, power, logs, shift, error), score
    return best


def _solve(columns: list[Floats], y: Floats, scale: Floats) -> tuple[list[float], float]:
    """Weighted least squares, and its leave-one-out error, which the leverages give without fitting again."""
    matrix = np.column_stack(columns) / scale[:, None]
    norms = np.linalg.norm(matrix, axis=0)
    matrix = matrix / norms
    inverse = np.linalg.pinv(matrix)
    solution = inverse @ (y / scale)
    leverage = (matrix * inverse.T).sum(axis=1)
    left_out = (y / scale - matrix @ solution) / np.maximum(1 - leverage, 1e-6)
    return (solution / norms).tolist(), float(np.abs(left_out).mean())


def limiting_step(laws: Mapping[str, Law], largest: int, weak: bool) -> str | None:
    """The step that falls furthest behind perfect scaling from the largest size to the horizon, if that matters."""
    perfect = {name: float(law.at(largest)) / (1 if weak else HORIZON) for name, law in laws.items()}
    excess = {name: float(law.at(largest * HORIZON)) - perfect[name] for name, law in laws.items()}
    worst = max(excess, key=excess.__getitem__, default=None)
    return worst if worst is not None and excess[worst] > _NEGLIGIBLE * sum(perfect.values()) else None
