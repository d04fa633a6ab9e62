"""Arguments as callers give them, checked, in the forms that the workflows take."""

import math
import os
import reprlib
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import ClassVar, Self, TypeAlias, TypeVar

from groundwork.errors import UserError, did_you_mean
from rankloom._api.errors import translated

AnyPath: TypeAlias = str | os.PathLike[str]
Values: TypeAlias = Mapping[str, str | int | float]
Word = TypeVar("Word", bound=str)


class Given:
    """What only Rankloom makes, so that no constructor has to stay the same."""

    _comes_from: ClassVar[str]

    def __init__(self, *_: object, **__: object) -> None:
        with translated():
            raise UserError(f"A {type(self).__name__} is not made directly.", f"Use {self._comes_from}.")

    @classmethod
    def _blank(cls) -> Self:
        return object.__new__(cls)


def wrong(name: str, wanted: str, value: object) -> UserError:
    return UserError(f"'{name}' must be {wanted}, not {reprlib.repr(value)}.")


def as_path(name: str, value: object) -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text or "\0" in text:
        raise wrong(name, "a path", value)
    return Path(os.path.expanduser(text))  # noqa: PTH111, as Path.expanduser raises for an unknown user


def as_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong(name, "a string", value)
    return value


def as_flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | bool) or value not in (0, 1):
        raise wrong(name, "True or False", value)
    return bool(value)


def as_count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise wrong(name, "a whole number from 1 on", value)
    return int(value)


def as_seconds(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value < 1e9 or math.isnan(value):
        raise wrong(name, "a number of seconds from 0 on", value)
    return float(value)


def as_choice(what: str, value: object, known: Collection[Word]) -> Word:
    if (found := next((each for each in known if each == as_text(what, value)), None)) is None:
        advice = f"{did_you_mean(str(value), known)} Choose from: {', '.join(known)}."
        raise UserError(f"There is no {what} {reprlib.repr(value)}.", advice.strip())
    return found


def as_values(name: str, values: object) -> dict[str, str]:
    """As they would be typed on the command line."""
    if values is None:
        return {}
    if not isinstance(values, Mapping) or not all(isinstance(key, str) for key in values):
        raise wrong(name, "a dictionary from names to values", values)
    typed = {}
    for key, value in values.items():
        if isinstance(value, Real):  # numpy's too
            typed[key] = str(int(value) if isinstance(value, Integral) else float(value))
        elif isinstance(value, str) and value == value.encode(errors="replace").decode():
            typed[key] = value
        else:
            raise wrong(f"{name}[{key}]", "a number or UTF-8 text", value)
    return typed
