"""Types as they are written (`double[h, w]`), records, and the values of parameters."""

import ast
import math
import re
from collections.abc import Mapping

from codegen.expressions.syntax import not_understood, parse_expression
from codegen.expressions.tree import Value
from codegen.expressions.types import INT_BOUNDS, MAX_DIMENSIONS, STORABLE, Element, Field, Record, Scalar
from codegen.meaning.names import check_name, check_word
from codegen.meaning.report import AlreadyReported, Report
from groundwork.errors import UserError, did_you_mean
from groundwork.findings import Place

MAX_FIELD_ELEMENTS = 1 << 20
_EXAMPLE = "int, double[h, w] or double[]"

Records = Mapping[str, Record | None]  # None where the record has a fault


def parse_type(text: str, records: Records) -> tuple[Element, int, list[ast.expr] | None]:
    """The element, the number of dimensions, and their sizes unless the array is sized later."""
    if not (found := re.fullmatch(r"\s*(\w+)\s*(\[.*\])?\s*", text, re.DOTALL)):
        raise not_understood(text, _EXAMPLE)
    name, brackets = found.groups("")
    known = {**records, **STORABLE}
    if name not in known:
        raise UserError(f"There is no type '{name}'.", did_you_mean(name, known, f"Use one of: {', '.join(known)}."))
    if (element := known[name]) is None:
        raise AlreadyReported
    sizes = None
    if re.search(r"[^\[\],\s]", brackets):
        if not isinstance(listed := parse_expression(brackets, _EXAMPLE), ast.List):
            raise not_understood(text, _EXAMPLE)
        sizes = listed.elts
    elif brackets.count("[") > 1:
        raise not_understood(text, "char[,]")
    ndim = len(sizes) if sizes else bool(brackets) + brackets.count(",")
    if ndim > MAX_DIMENSIONS:
        raise UserError(f"An array has at most {MAX_DIMENSIONS} dimensions.", "Merge some of them.")
    return element, ndim, sizes if brackets else []


def read_records(types: Mapping[str, Mapping[str, str]], report: Report) -> Records:
    records: dict[str, Record | None] = {}
    for name, fields in types.items():
        record = None
        with report.at(Place(key=f"types.{name}")):
            check_name(name, "record")
            if not fields:
                raise UserError(f"The record {name} has no fields.", "Add one, such as 'mass: double'.")
            record = Record(name, tuple(_field(field, text, records) for field, text in fields.items()))
        records[name] = record
    return records


def _field(name: str, text: str, records: Records) -> Field:
    check_word(name, "field")
    element, ndim, sizes = parse_type(text, records)
    shape = tuple(s.value for s in sizes or () if isinstance(s, ast.Constant) and type(s.value) is int and s.value > 0)
    if len(shape) != ndim or math.prod(shape) > MAX_FIELD_ELEMENTS:
        advice = f"Use plain numbers, as in double[3], for up to {MAX_FIELD_ELEMENTS:,} elements."
        raise UserError(f"The field '{name}' needs a fixed size.", advice)
    return Field(name, element, shape)


def parameter_value(name: str, kind: Scalar, text: str) -> Value:
    if kind is Scalar.STRING:
        if "\0" in text:
            raise UserError(f"The parameter '{name}' holds a NUL character.", "Delete it.")
        return text
    if kind is Scalar.INT:
        if not re.fullmatch(r"\s*[-+]?[0-9]{1,10}\s*", text) or not INT_BOUNDS[0] <= int(text) <= INT_BOUNDS[1]:
            advice = f"Give plain digits, up to {INT_BOUNDS[1]}."
            raise UserError(f"The parameter '{name}' takes a whole number, not '{text[:40]}'.", advice)
        return int(text)
    if not re.fullmatch(r"\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\s*", text) or math.isinf(float(text)):
        raise UserError(f"The parameter '{name}' takes a number, not '{text[:40]}'.", "Write it like 0.01 or 1e-6.")
    return float(text)
