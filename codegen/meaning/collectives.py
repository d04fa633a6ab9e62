"""The collectives in which every rank has data of one size: barrier, broadcast and the reductions."""

import sys
from collections.abc import Sequence

from codegen.expressions import build
from codegen.expressions.memory import element_count, is_contiguous
from codegen.expressions.tree import Data, Expr, Literal, Symbol
from codegen.expressions.types import Element, Record, Scalar
from codegen.meaning.agreement import works_in_place
from codegen.meaning.program import Assign, Barrier, Broadcast, If, Reduce, Resize, Statement
from codegen.meaning.site import Site, writable
from codegen.meaning.storing import copy, require_size, resize
from codegen.meaning.teams import Fellows, Meeting
from codegen.model.kinds import OPERATIONS
from groundwork.errors import UserError, did_you_mean
from groundwork.findings import Place

_FLOAT_MAX = 3.4028234663852886e38


def lower_barrier(meeting: Meeting) -> list[Statement]:
    return [Barrier(meeting.team)]


def lower_broadcast(meeting: Meeting) -> list[Statement]:
    site = meeting.site
    before: list[Statement] = []
    data = site.target("into")
    if data and meeting.at_root is not False:
        source = given_data(meeting, data, before)
        before = meeting.by_role([*before, *(copy(site, data, source) if source and source != data else [])])
    elif not data:
        data = given_data(meeting, None, before) if meeting.at_root is True else site.target(None)
    if data and any(meeting.fellows.ask(_broadcast_resizes)):
        shape = announce(meeting, data.shape, len(data.shape), before)
        if data.resizable:
            before += meeting.by_role([], [Resize(data.symbol, shape)])
    return [*before, Broadcast(meeting.team, data, meeting.root_index)]


def _broadcast_resizes(_: Fellows, site: Site) -> bool:
    data = site.target("into") or site.payload()
    return isinstance(data, Data) and data.resizable


def announce(meeting: Meeting, sizes: Sequence[Expr], number: int, steps: list[Statement]) -> tuple[Expr, ...]:
    """Add the steps by which the root tells everyone `number` sizes, and return those."""
    shape = Data(meeting.site.temporary("shape", Scalar.LONG, 1))
    told = [build.subscripted(shape, [build.number(axis)]) for axis in range(number)]
    steps.append(Resize(shape.symbol, (build.number(number),)))
    steps += meeting.by_role([Assign(slot, size) for slot, size in zip(told, sizes, strict=False)])
    steps.append(Broadcast(meeting.team, shape, meeting.root_index))
    return tuple(map(build.read, told))


def lower_reduction(meeting: Meeting) -> list[Statement]:
    site, op = meeting.site, _operation(meeting.site)
    before: list[Statement] = []
    after: list[Statement] = []
    into = site.target("into") if meeting.at_root is not False else None
    data = given_data(meeting, into, before)
    if into == data:
        into = None
    if not (result := into or data):
        raise UserError(f"This {site.step.kind} has no data.", "Name a variable.")
    _check_operation(op, result.element)
    if meeting.at_root is not False and not into:
        site.target(None)  # the result goes there
    if into and data:
        before += meeting.by_role(_make_room(site, into, data))
        if not meeting.root and any(meeting.fellows.ask(_reduces_in_place)):  # MPI wants all ranks in place, or none
            before += copy(site, into, data)
            data = None
    elif into:
        before.append(Assign(into, _neutral(op, into.element)))
    sent = packed(site, data, "packed", before, None) if into and data else None
    result = packed(site, result, "result", before, after if meeting.at_root is not False else None)
    if site.step.kind == "reduce":
        at_root = Reduce(meeting.team, "reduce", sent, result, op, meeting.root)
        elsewhere = Reduce(meeting.team, "reduce", sent or result, None, op, meeting.root)
        return [*before, *([at_root] if sent else meeting.by_role([at_root], [elsewhere])), *meeting.by_role(after)]
    if site.step.kind == "allreduce":
        return [*before, Reduce(meeting.team, "allreduce", sent, result, op, None), *after]
    if not _is_exclusive(site):
        return [*before, Reduce(meeting.team, "scan", sent, result, op, None), *after]
    # MPI leaves the first rank's result undefined.
    first = If(build.operate("==", meeting.me, build.ZERO), (Assign(result, _neutral(op, result.element)),))
    return [*before, Reduce(meeting.team, "exscan", sent, result, op, None), first, *after]


def _reduces_in_place(_: Fellows, site: Site) -> bool:
    return works_in_place(site) or site.payload() is None


def _element_used(_: Fellows, site: Site) -> Element | None:
    data = site.target("into") or site.payload()
    return data.element if isinstance(data, Data) else None


def given_data(meeting: Meeting, into: Data | None, before: list[Statement]) -> Data | None:
    """What the step hands over, in the type of `into`, or failing that in the type that its fellows use."""
    payload = meeting.site.payload()
    elements = {into.element} if into else set(filter(None, meeting.fellows.ask(_element_used)))
    if len(elements) > 1 and payload and not isinstance(payload, Data):
        message = f"Several types travel on the hub '{meeting.team.name}', so this value's type is open."
        raise UserError(message, "Store it in a variable first, or use a hub for each type.", kind="type_mismatch")
    data = meeting.site.in_memory(payload, next(iter(elements), None), before)
    if data and into and data.element != into.element:
        message = f"'{data.symbol.name}' holds {data.element} and '{into.symbol.name}' holds {into.element}."
        raise UserError(message, "Declare both with one type.", Place(key="into"), kind="type_mismatch")
    if data and into and data != into and data.symbol is into.symbol and into.is_variable:
        advice = "Leave 'into' out to work in place, or use another variable."
        raise UserError(f"'{into.symbol.name}' is both read and written.", advice, Place(key="into"))
    return data


def packed(site: Site, data: Data, name: str, before: list[Statement], after: list[Statement] | None) -> Data:
    """The data itself if it is contiguous. Else a copy, which goes back `after` the call."""
    if is_contiguous(data):
        return data
    scratch: Symbol = site.temporary(name, data.element, len(data.shape))
    before += copy(site, Data(scratch), data)
    if after is not None:
        after += copy(site, writable(data), Data(scratch))
    return Data(scratch)


def _make_room(site: Site, into: Data, data: Data) -> list[Statement]:
    if into.resizable and len(into.shape) in (1, len(data.shape)):
        return resize(site, into.symbol, data.shape if len(into.shape) > 1 else [element_count(data)])
    return require_size(element_count(data), "==", element_count(into), "the data and 'into' differ in size")


def _operation(site: Site) -> str:
    if (op := site.text("op") or OPERATIONS[0]) not in OPERATIONS:
        advice = did_you_mean(op, OPERATIONS, f"Use one of: {', '.join(OPERATIONS)}.")
        raise UserError(f"'{op}' is not an operation.", advice, Place(key="op"))
    return op


def _is_exclusive(site: Site) -> bool:
    if (text := site.text("exclusive").lower() or "false") not in ("true", "false"):
        raise UserError(f"'exclusive' cannot be '{text}'.", "Write true or false.", Place(key="exclusive"))
    return text == "true"


def _check_operation(op: str, element: Element) -> None:
    if op.endswith("loc"):
        match element:
            case Record(fields=(value, index)) if not (value.shape or index.shape) and index.element is Scalar.INT:
                if value.element in (Scalar.INT, Scalar.LONG, Scalar.FLOAT, Scalar.DOUBLE):
                    return
        advice = "Declare one under types, such as Best: {value: double, where: int}."
        raise UserError(f"{op} works on a record of a number and an int.", advice, Place(key="op"))
    if isinstance(element, Record) or (element.is_real and op in ("and", "or")):
        raise UserError(f"{op} does not work on {element}.", "Use another type or operation.", Place(key="op"))


def _neutral(op: str, element: Element) -> Expr:
    """The value that leaves any other as it is."""
    if isinstance(element, Record):
        raise UserError(f"{op} needs data from every rank.", "Name data here, and do not make the scan exclusive.")
    if op not in ("min", "max"):
        return build.as_stored(build.ONE if op in ("prod", "and") else build.ZERO, element)
    if element.is_whole:
        return build.number(element.bounds[1] if op == "min" else max(element.bounds[0], -element.bounds[1]))
    largest = _FLOAT_MAX if element is Scalar.FLOAT else sys.float_info.max
    return Literal(largest if op == "min" else -largest, Scalar.DOUBLE)
