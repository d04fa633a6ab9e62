"""The text of a print step: "{sweeps} sweeps, last change {change:.6f}"."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from codegen.expressions import build
from codegen.expressions.tree import Data, Expr, Literal
from codegen.expressions.types import Record, Scalar
from groundwork.errors import UserError

_PIECE = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[^{}]+|[{}]")
_SPEC = re.compile(r"([<>]?)(\+?)(0?)([1-9][0-9]{0,2})?(?:\.([0-9]{1,2}))?([dfegxs]?)")


@dataclass(frozen=True)
class Formatted:
    """A value, or each element of an array with spaces between. A char array with the letter s is text."""

    value: Expr | Data
    letter: str
    left: bool = False
    flags: str = ""  # + and 0
    width: str = ""
    precision: str = ""  # with its dot


Text = tuple[str | Formatted, ...]


def parse_format(text: str, operand: Callable[[str], Expr | Data]) -> Text:
    pieces: list[str | Formatted] = []
    for piece in _PIECE.findall(text):
        if piece in ("{", "}"):
            raise UserError(f"A '{piece}' in the text has no partner.", f"Write {piece * 2} for the brace itself.")
        if piece in ("{{", "}}") or not piece.startswith("{"):
            pieces.append(piece[0] if piece in ("{{", "}}") else piece)
            continue
        source, colon, spec = piece[1:-1].rpartition(":")
        if not colon or any(mark in spec for mark in "])'\""):  # that colon belongs to the expression
            source, spec = piece[1:-1], ""
        pieces.append(formatted(operand(source), spec))
    return tuple(pieces)


def formatted(value: Expr | Data, spec: str = "") -> Formatted:
    if not (found := _SPEC.fullmatch(spec)):
        raise UserError(f"':{spec}' is not a format.", "Formats look like :d, :8d, :.3f, :10.2e, :<8s.")
    align, plus, zero, width, precision, letter = found.groups("")
    if isinstance(value, Data) and value.shape:
        if isinstance(kind := value.element, Record):
            raise UserError("Records cannot be printed whole.", "Print their fields.")
    else:
        value = build.read(value) if isinstance(value, Data) else value
        if value.type is Scalar.BOOL and letter in ("", "s"):
            words = (Literal(word, Scalar.STRING) for word in ("true", "false"))
            value = build.operate("if", value, *words)
        elif value.type is not Scalar.STRING:
            value = build.as_real(value) if letter in tuple("feg") or precision else build.as_number(value)
        kind = value.type
    fitting = "s" if kind is Scalar.STRING else "gfe" if kind.is_real else "gfe" if precision else "dxfeg"
    letter = letter or fitting[0]
    as_text = letter == "s" and (kind is Scalar.STRING or (kind is Scalar.CHAR and not (width or precision)))
    if (plus or zero) if as_text else letter not in fitting:
        raise UserError(f"':{spec}' does not suit a value of type {kind}.", f"Use :{fitting[0]}, or no format.")
    left = align == "<" or (as_text and not align)
    return Formatted(value, letter, left, plus + ("" if align else zero), width, precision and f".{precision}")
