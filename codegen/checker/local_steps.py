"""The instructions of steps that concern one rank."""

from dataclasses import replace

from codegen.checker.emitter import Emitter
from codegen.checker.memory import filled, fitting, is_number, refuse_if_held, zeros
from codegen.checker.state import Rank, Ref
from codegen.checker.values import Array, Fault, Unknown
from codegen.expressions.formats import Formatted, Text
from codegen.expressions.tree import Data, Symbol
from codegen.meaning.program import Assign, Code, Copy, Local, Print, Require, Resize, Swap


def compile_local(out: Emitter, statement: Local) -> None:
    match statement:
        case Code():
            _code(out, statement)
        case Assign():
            _assign(out, statement)
        case Copy():
            _copy(out, statement)
        case Swap():
            _swap(out, statement)
        case Resize():
            _resize(out, statement)
        case Print(text):
            _print(out, text)
        case Require():
            _require(out, statement)


def forget(rank: Rank, slot: int, shape_too: bool = False) -> None:
    if isinstance(value := rank.values[slot], Array):
        rank.values[slot] = Array(tuple(Unknown() for _ in value.shape) if shape_too else value.shape, Unknown())
    else:
        rank.values[slot] = Unknown()


def _code(out: Emitter, code: Code) -> None:
    changed = [out.memory.locator(Data(symbol)) for symbol in code.changes]
    listed = code.lists_changes

    def run(rank: Rank) -> None:
        for locate in changed:
            ref = locate(rank)
            for hold in rank.holds:
                # Code that changes an array may well keep off the slice that is in use.
                if hold.ref and hold.ref.slot == ref.slot and not hold.ref.box and (listed or hold.receiving):
                    refuse_if_held(rank, ref)
            forget(rank, ref.slot)

    written = sum({out.slots.contents(symbol) for symbol in code.changes})
    out.emit(run, flows=[(written, 0)], kills=written)


def _assign(out: Emitter, assign: Assign) -> None:
    target, slots = assign.target, out.slots
    value, locate, fit = (
        out.compile(assign.value),
        out.memory.locator(target),
        fitting(target.element, target.symbol.name),
    )
    slot = slots.of(target.symbol)

    def to_number(rank: Rank) -> None:
        if rank.holds:
            refuse_if_held(rank, locate(rank))
        rank.values[slot] = fit(value(rank))

    def to_array(rank: Rank) -> None:
        refuse_if_held(rank, ref := locate(rank))
        ref.store(rank, ref, filled(fit(value(rank)), ref))

    written = slots.contents(target.symbol)
    out.emit(
        to_number if is_number(target.symbol) else to_array,
        flows=[(written, slots.reads(assign.value) | slots.address(target))],
        kills=written * target.is_variable,
        steers=slots.guarded(target),
    )


def _copy(out: Emitter, copy: Copy) -> None:
    target, source, slots = out.memory.locator(copy.target), out.memory.locator(copy.source), out.slots

    def run(rank: Rank) -> None:
        refuse_if_held(rank, ref := target(rank))
        ref.store(rank, ref, out.memory.load(rank, source(rank)))

    flow = (slots.contents(copy.target.symbol), slots.reads(copy.source) | slots.address(copy.target))
    out.emit(run, flows=[flow], steers=slots.guarded(copy.target))


def _swap(out: Emitter, swap: Swap) -> None:
    slots = out.slots
    a, b = slots.of(swap.first), slots.of(swap.second)

    def moved(ref: Ref | None) -> Ref | None:
        return ref._replace(slot=a + b - ref.slot) if ref and ref.slot in (a, b) else ref

    def run(rank: Rank) -> None:
        rank.values[a], rank.values[b] = rank.values[b], rank.values[a]
        if rank.holds:  # the memory keeps its nonblocking steps under its new name
            rank.holds = tuple(hold._replace(ref=moved(hold.ref)) for hold in rank.holds)
            rank.posted = tuple(replace(posted, into=moved(posted.into)) for posted in rank.posted)
            rank.arrived = tuple((replace(posted, into=moved(posted.into)), sent) for posted, sent in rank.arrived)

    pairs = [(mask(swap.first), mask(swap.second)) for mask in (slots.contents, slots.shape)]
    flows = [*pairs, *((second, first) for first, second in pairs)]
    out.emit(run, flows=flows, kills=slots.whole(swap.first) | slots.whole(swap.second))


def _resize(out: Emitter, resize: Resize) -> None:
    array: Symbol = resize.array
    sizes, locate, whole = list(map(out.compile, resize.shape)), out.memory.locator(Data(array)), out.slots.whole(array)

    def run(rank: Rank) -> None:
        refuse_if_held(rank, ref := locate(rank))
        rank.values[ref.slot] = zeros(array, [size(rank) for size in sizes])

    out.emit(run, flows=[(whole, out.slots.reads(*resize.shape))], kills=whole)


def _print(out: Emitter, text: Text) -> None:
    shown = (piece.value for piece in text if isinstance(piece, Formatted))
    computed = [out.memory.locator(value) if isinstance(value, Data) else out.compile(value) for value in shown]

    def run(rank: Rank) -> None:
        for compute in computed:  # for the faults that it may have
            compute(rank)

    out.emit(run)


def _require(out: Emitter, require: Require) -> None:
    holds = out.compile(require.condition)
    pieces = [
        out.compile(piece.value) if isinstance(piece, Formatted) and not isinstance(piece.value, Data) else str(piece)
        for piece in require.message
    ]

    def run(rank: Rank) -> None:
        if not holds(rank):  # an Unknown passes
            values = (piece if isinstance(piece, str) else piece(rank) for piece in pieces)
            text = "".join("?" if isinstance(value, Unknown) else str(value) for value in values)
            raise Fault("requirement", f"fails here: {text.rstrip('.')}", "Check the parameters and the sizes.")

    out.emit(run, steers=out.slots.reads(require.condition))
