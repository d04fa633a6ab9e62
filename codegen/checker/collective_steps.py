"""The instructions of collective steps."""

from collections.abc import Callable

from codegen.checker.emitter import Emitter
from codegen.checker.meetings import Arrival, Call, Portion
from codegen.checker.memory import fitting, refuse_if_held, width_of
from codegen.checker.state import Rank, Ref
from codegen.checker.values import Fault, Unknown
from codegen.expressions.memory import element_count
from codegen.expressions.tree import Data, Expr, Team
from codegen.meaning.program import AllToAll, Barrier, Broadcast, Collective, Distribute, Reduce, Shares
from groundwork.words import counted

# Given the rank, its data and its own index.
Portions = Callable[[Rank, Ref | None, int], Portion | None]


def compile_collective(out: Emitter, step: Collective) -> None:
    match step:
        case Barrier():
            _emit(out, step.team, Call("barrier"))
        case Broadcast(team, data, root):
            _emit(out, team, Call("broadcast"), root, data, data)
        case Reduce(team, kind, data, into, op, root):
            _emit(out, team, Call(kind, op=op), root, data or into, into)
        case Distribute(team, "scatter", part, whole, portion, varying, root):
            _emit(out, team, Call("scatter", varying), root, whole, part, sent=portion)
        case Distribute(team, kind, part, whole, portion, varying, root):
            own = portion if step.in_place else None
            _emit(out, team, Call(kind, varying), root, whole if own else part, whole, own, portion)
        case AllToAll(team, data, into, sent, received):
            _emit(out, team, Call("alltoall", isinstance(sent, Shares)), None, data or into, into, sent, received)


def _emit(
    out: Emitter,
    team: Team,
    call: Call,
    root: Expr | None = None,
    given: Data | None = None,
    into: Data | None = None,
    sent: Expr | Shares | None = None,
    received: Expr | Shares | None = None,
) -> None:
    """Without a portion, data is given or taken whole."""
    slots, me_slot, arrive = out.slots, out.slots.of((team, "me")), out.rules.arrive
    find_root = out.compile(root) if root else None
    locate_given, locate_into = out.locator(given), out.locator(into)
    gives, takes = _portions(out, sent, own=call.kind.endswith("gather")), _portions(out, received)
    element = next((data.element for data in (given, into) if data), None)
    width = width_of(element) if element else 1
    fit = fitting(into.element, into.symbol.name) if into else lambda value: value

    def run(rank: Rank) -> None:
        circle, me = rank.circles[team], rank.values[me_slot]
        index = find_root(rank) if find_root else None
        if isinstance(index, Unknown):
            index = rank.determined(index, range(len(circle.members)))
        if index is not None and not 0 <= index < len(circle.members):
            message = f"names the root {index}, but the collective has {counted(len(circle.members), 'rank')}"
            raise Fault("peer_out_of_range", message, "Roots are counted from 0.")
        away = index is not None and index != me  # where the root's arguments do not matter
        source = None if away and call.kind == "scatter" else locate_given(rank)
        target = None if away and call.kind in ("gather", "reduce") else locate_into(rank)
        arrival = Arrival(instruction, call._replace(root=index), me, element, width, fit=fit)
        if source or call.kind != "scatter":
            arrival.gives = gives(rank, source, me)
        if target or call.kind in ("broadcast", "reduce"):
            arrival.takes = takes(rank, target or source, me)
        if source:
            refuse_if_held(rank, source, writing=False)
            arrival.contents = out.memory.load(rank, source)
        if target and not (call.kind == "broadcast" and not away):
            refuse_if_held(rank, target)
            arrival.into = target
        arrive(rank, circle, arrival)

    sizes = slots.reads(root, element_count(given), element_count(into), *_sizes(sent), *_sizes(received))
    written = slots.contents(into.symbol) if into else 0
    processes = sum(out.layout.process_bits[process] for process in out.layout.processes_of(team, slots.home))
    by_position = call.kind not in ("barrier", "broadcast", "reduce", "allreduce")
    replaces = into and into.is_variable and not into.shape and call.kind == "allreduce"
    instruction = out.emit(
        run,
        steers=sizes | slots.guarded(given) | slots.guarded(into) | _singled_out(out, team, call, root, processes),
        flows=[(written, slots.address(into))],
        kills=written if replaces else 0,
        cargo=(team, call.kind),
        loads=slots.reads(given) | processes * by_position,
        unloads=written,
    )


def _sizes(portion: Expr | Shares | None) -> list[Expr | Data | None]:
    return [Data(portion.counts), Data(portion.offsets)] if isinstance(portion, Shares) else [portion]


def _portions(out: Emitter, portion: Expr | Shares | None, own: bool = False) -> Portions:
    """With `own`, all get the one portion that is this rank's."""
    if portion is None:
        return lambda rank, ref, me: lambda member: (0, ref.count if ref else 0)
    if not isinstance(portion, Shares):
        size = out.compile(portion)

        def equal(rank: Rank, ref: Ref | None, me: int) -> Portion:
            each = size(rank)
            return lambda member: (each if isinstance(each, Unknown) else each * (me if own else member), each)

        return equal
    arrays = out.slots.of(portion.offsets), out.slots.of(portion.counts)

    def listed(rank: Rank, ref: Ref | None, me: int) -> Portion:
        offsets, counts = (rank.values[slot].cells for slot in arrays)
        if isinstance(offsets, Unknown) or isinstance(counts, Unknown):
            some = Unknown()
            return lambda member: (some, some)
        return lambda member: (offsets[me if own else member], counts[me if own else member])

    return listed


def _singled_out(out: Emitter, team: Team, call: Call, root: Expr | None, processes: int) -> int:
    """The processes whose ranks this step does not treat alike."""
    if team.kind == "group" or call.varying or call.kind.endswith("scan"):
        return processes
    if root is None:
        return 0
    if isinstance(index := out.expressions.constant(root), int):
        for process in out.layout.processes_of(team, out.slots.home):
            if (index := index - len(out.layout.ranks[process])) < 0:
                return out.layout.process_bits[process]
    return processes
