"""The text of print and require steps, as arguments of printf."""

from collections.abc import Iterable

from codegen.expressions.formats import Formatted
from codegen.expressions.tree import Data
from codegen.expressions.types import Scalar
from codegen.targets.c.expressions import CExpressions
from codegen.targets.c.spelling import string


def printf_arguments(expressions: CExpressions, pieces: Iterable[str | Formatted]) -> list[str]:
    """None of the pieces is a whole array."""
    template, values = "", []
    for piece in pieces:
        if isinstance(piece, str):
            template += piece.replace("%", "%%")
            continue
        assert not isinstance(piece.value, Data)
        written, letter = expressions.written(piece.value), piece.letter
        text = written.text
        if letter == "x":
            letter, text = "lx", f"(unsigned long)({text})"
        elif letter == "d" and written.wide:
            letter = "ld"
        elif letter in "feg" and piece.value.type is not Scalar.DOUBLE:
            text = f"(double)({text})"
        flags = piece.flags.replace("+", "") if piece.letter == "x" else piece.flags
        template += f"%{'-' * (piece.left and bool(piece.width))}{flags}{piece.width}{piece.precision}{letter}"
        values.append(text)
    return [string(template), *values]
