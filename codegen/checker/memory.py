"""Reading and writing a rank's variables, with the checks of indices, of overflow and of buffers in use."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from codegen.checker.slots import Slots
from codegen.checker.state import Rank, Ref
from codegen.checker.values import MAX_CELLS, Array, Cell, Contents, Fault, Unknown
from codegen.expressions.memory import element_count
from codegen.expressions.tree import Data, Expr, FieldOf, Span, Symbol
from codegen.expressions.types import MAX_ELEMENTS, Element, Record, Scalar

Compiled = Callable[[Rank], Cell]
Axis = tuple[range | None, int | None]


def width_of(element: Element) -> int:
    if isinstance(element, Record):
        return sum(math.prod(field.shape) * width_of(field.element) for field in element.fields)
    return 1


def is_number(symbol: Symbol) -> bool:
    """Whether its slot holds the value itself, and not an Array."""
    return not symbol.ndim and isinstance(symbol.element, Scalar)


def zeros(symbol: Symbol, shape: Sequence[Cell]) -> Array:
    sizes = [size for size in shape if not isinstance(size, Unknown)]
    if any(size < 0 for size in sizes) or math.prod(sizes) > MAX_ELEMENTS:
        message = f"gives {symbol.name} the size {' by '.join(map(str, sizes))}"
        raise Fault("bad_size", message, f"An array has 0 to {MAX_ELEMENTS:,} elements.")
    cells = math.prod(sizes) * width_of(symbol.element)
    if len(sizes) < len(shape) or cells > MAX_CELLS:
        return Array(tuple(shape), Unknown())
    return Array(tuple(shape), (0.0 if symbol.element in (Scalar.FLOAT, Scalar.DOUBLE) else 0,) * cells)


def fitting(element: Element, name: str) -> Callable[[Cell], Cell]:
    """What a computed value becomes when it is stored."""
    if element is Scalar.FLOAT:
        return _as_float
    if not isinstance(element, Scalar) or not element.is_whole:
        return lambda value: value
    low, high = element.bounds

    def fit(value: Cell) -> Cell:
        if type(value) is not Unknown and not low <= value <= high:
            message = f"stores {value} in {name}, which as {element} holds {low} to {high}"
            raise Fault("overflow", message, "Use a wider type, or smaller values.")
        return value

    return fit


def _as_float(value: Cell) -> Cell:
    with np.errstate(over="ignore"):
        return Unknown() if isinstance(value, Unknown) else float(np.float32(value))


def refuse_if_held(rank: Rank, ref: Ref, writing: bool = True) -> None:
    for hold in rank.holds:
        if hold.ref and hold.ref.slot == ref.slot and (writing or hold.receiving) and _overlap(hold.ref, ref):
            verb = "writes to" if writing else "sends"
            message = f'{verb} {ref.name} while the step "{hold.place.label}" is still using it'
            raise Fault("pending_buffer", message, f"Wait for the request {hold.request} first, or use other memory.")


def _overlap(a: Ref, b: Ref) -> bool:
    """Whether they are sure to share an element."""
    if not all(isinstance(ref.count, int) and ref.count > 0 for ref in (a, b)):
        return False
    return all(_meet(left, right) for (left, _), (right, _) in zip(a.box, b.box, strict=False))


def _meet(a: range | None, b: range | None) -> bool:
    if a is None or b is None:
        return False
    common = range(max(a.start, b.start), min(a.stop, b.stop))
    return any(index in a and index in b for index in common[: a.step * b.step])


class Memory:
    def __init__(self, slots: Slots, compile_expression: Callable[[Expr], Compiled]) -> None:
        self._slots, self._compile = slots, compile_expression

    def reader(self, data: Data) -> Compiled:
        if is_number(data.symbol):
            slot = self._slots.of(data.symbol)
            return lambda rank: rank.values[slot]
        locate = self.locator(data)
        return lambda rank: rank.job.knowledge.cells(self.load(rank, locate(rank)), 0, 1)[0]

    def locator(self, data: Data) -> Callable[[Rank], Ref]:
        symbol, width = data.symbol, width_of(data.element)
        slot = self._slots.of(symbol)
        if is_number(symbol):
            ref = Ref(slot, (), 1, 1, _store_number, symbol.name)
            return lambda rank: ref
        count, box = self._compile(element_count(data)), (lambda rank: ()) if data.is_variable else self._box(data)
        store = partial(_store_in_array, width_of(symbol.element))
        return lambda rank: Ref(slot, box(rank), count(rank), width, store, symbol.name)

    @staticmethod
    def load(rank: Rank, ref: Ref) -> Contents:
        value = rank.values[ref.slot]
        if type(value) is not Array:
            return (value,)
        if not ref.box:
            return value.cells
        if isinstance(value.cells, Unknown) and ref.count != 1:
            return Unknown()
        if (offsets := _offsets(ref)) is None:
            return Unknown()
        if isinstance(value.cells, Unknown):
            return tuple(rank.job.knowledge.derive("cell", value.cells, offset) for offset in offsets)
        return tuple(value.cells[offset] for offset in offsets)

    def _box(self, data: Data) -> Callable[[Rank], tuple[Axis, ...]]:
        extents, width = [self._compile(extent) for extent in data.extents], width_of(data.element)
        subscripts = [self._subscript(subscript, data.symbol.name) for subscript in data.subscripts]
        subscripts += [_all] * (len(extents) - len(subscripts))
        outer = self._field_box(data.base) if isinstance(data.base, FieldOf) else None

        def box(rank: Rank) -> tuple[Axis, ...]:
            axes: list[Axis] = []
            stride: int | None = width
            for subscript, extent in zip(reversed(subscripts), reversed(extents), strict=True):
                size = extent(rank)
                axes.append((subscript(rank, size), stride))
                stride = None if stride is None or isinstance(size, Unknown) else stride * size
            return (*(outer(rank) if outer else ()), *reversed(axes))

        return box

    def _field_box(self, base: FieldOf) -> Callable[[Rank], tuple[Axis, ...]]:
        record = base.record.element
        assert isinstance(record, Record)
        start = width_of(Record("", record.fields[: record.fields.index(base.field)]))
        within = self._box(base.record)
        return lambda rank: (*within(rank), (range(start, start + 1), 1))

    def _subscript(self, subscript: Expr | Span, name: str) -> Callable[[Rank, Cell], range | None]:
        if isinstance(subscript, Span):
            first, last, apart = map(self._compile, (subscript.start, subscript.stop, subscript.step))
        else:
            first, last, apart = self._compile(subscript), None, None

        def indices(rank: Rank, extent: Cell) -> range | None:
            start = first(rank)
            if isinstance(start, Unknown):
                return None
            stop, step = (last(rank), apart(rank)) if last and apart else (start + 1, 1)
            if isinstance(stop, Unknown) or isinstance(step, Unknown):
                return None
            chosen = range(start, stop, max(step, 1))
            outside = chosen and (start < 0 or (isinstance(extent, int) and chosen[-1] >= extent))
            if outside or stop < start or step < 1:
                used = f"the slice {start}:{stop}" if last else f"the index {start}"
                size = f", which has {extent} there" if isinstance(extent, int) else ""
                raise Fault("index_out_of_range", f"uses {used} of {name}{size}", "Indices start at 0.")
            return chosen

        return indices


def _all(rank: Rank, extent: Cell) -> range | None:
    return None if isinstance(extent, Unknown) else range(extent)


def _offsets(ref: Ref) -> list[int] | None:
    """Of the data's cells within its variable, if they are known and few."""
    if isinstance(ref.count, Unknown) or ref.count * ref.width > MAX_CELLS:
        return None
    offsets = [0] if ref.count else []
    for indices, stride in (*ref.box, (range(ref.width), 1)):
        if indices is None or stride is None:
            return None
        offsets = [offset + index * stride for offset in offsets for index in indices]
    return offsets


def _store_number(rank: Rank, ref: Ref, contents: Contents) -> None:
    if isinstance(contents, Unknown):
        rank.values[ref.slot] = rank.job.knowledge.derive("cell", contents, 0)
    elif contents:
        rank.values[ref.slot] = contents[0]


def _store_in_array(element_width: int, rank: Rank, ref: Ref, contents: Contents) -> None:
    """Cells may be fewer than the data has: the rest stay. An Unknown stands for all of them."""
    shape, old = rank.values[ref.slot]
    if isinstance(contents, Unknown) and not ref.box:
        rank.values[ref.slot] = Array(shape, contents)
        return
    if contents == () or ref.count == 0:
        return
    knowledge = rank.job.knowledge
    if isinstance(old, Unknown) and (Unknown in map(type, shape) or math.prod(shape) * element_width > MAX_CELLS):
        offsets: Sequence[int] | None = None
    else:
        offsets = _offsets(ref) if ref.box else None if isinstance(contents, Unknown) else range(len(contents))
    if offsets is None:
        rank.values[ref.slot] = Array(shape, Unknown())
        return
    cells = list(knowledge.cells(old, 0, math.prod(shape) * element_width) if isinstance(old, Unknown) else old)
    for offset, cell in zip(offsets, knowledge.cells(contents, 0, len(offsets)), strict=False):
        cells[offset] = cell
    rank.values[ref.slot] = Array(shape, tuple(cells))


def filled(value: Cell, ref: Ref) -> Contents:
    return (value,) * ref.count if isinstance(ref.count, int) and ref.count <= MAX_CELLS else Unknown()
