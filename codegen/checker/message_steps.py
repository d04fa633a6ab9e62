"""The instructions of send, receive, exchange, wait and select."""

import math
from collections.abc import Callable, Iterable

from codegen.checker.emitter import Emitter
from codegen.checker.memory import is_number, refuse_if_held, zeros
from codegen.checker.state import BLOCKING, Hold, Instruction, Message, Posted, Rank, Ref
from codegen.checker.values import Array, Fault, Unknown
from codegen.expressions.memory import element_count
from codegen.expressions.tree import Expr, Read, Symbol, Team
from codegen.expressions.types import NONE
from codegen.meaning.program import Channel, Exchange, Receive, Select, Send, Wait
from groundwork.words import counted

Peer = Callable[[Rank], int | None]  # a rank of the job, NONE for nobody, or None for any
Take = Callable[[Rank, Posted, Message], None]


def compile_send(out: Emitter, step: Send, waits: bool = True) -> None:
    channel, request, place = step.channel, step.request or BLOCKING, out.place
    mode = str(out.layout.launch.parameters[step.mode]) if isinstance(step.mode, Symbol) else step.mode
    peer, steers = _peer(out, step.to, channel.receiver, "sends to")
    data = step.data
    copied = data is None or data.symbol.role != "variable"
    locate, load = out.locator(data), out.memory.load
    send, wait = out.rules.send, out.rules.wait

    def run(rank: Rank) -> None:
        receiver, ref = peer(rank), locate(rank)
        if ref and rank.holds and receiver != NONE:
            refuse_if_held(rank, ref, writing=False)
        if request:
            rank.holds += (Hold(request, None if copied or receiver == NONE else ref, False, place),)
        if receiver is not None and receiver != NONE:
            count, contents = (ref.count, load(rank, ref)) if ref else (0, ())
            send(rank, Message(rank.index, receiver, channel, count, contents, mode, request, place))
        if not request and waits:
            wait(rank, BLOCKING)

    steers |= out.layout.channel_bit(channel) | out.slots.reads(element_count(data)) | out.slots.guarded(data)
    out.emit(run, steers=steers, cargo=channel, loads=out.slots.reads(data))


def compile_exchange(out: Emitter, step: Exchange) -> None:
    compile_send(
        out, Send(step.data, step.channel, step.to, "standard", None), waits=False
    )  # the receive waits for both
    compile_receive(out, Receive(step.into or step.data, step.channel, step.source, None, None), resizes=False)


def compile_receive(out: Emitter, step: Receive, resizes: bool, probed: bool = False) -> None:
    channel, data, request, slots = step.channel, step.data, step.request or BLOCKING, out.slots
    peer, steers = (_probed_sender, 0) if probed else _peer(out, step.source, channel.sender, "receives from")
    locate, take = out.locator(data), _taking(out, step, resizes)
    tags, candidates = frozenset({channel.tag}), _candidates(out, [channel])
    replaced = _replaced(out, step, resizes) if not request else []
    cleared = [slots.of(symbol) for symbol in replaced if is_number(symbol)]
    post, wait = out.rules.post, out.rules.wait

    def run(rank: Rank) -> None:
        source, ref = peer(rank), locate(rank)
        if ref and rank.holds and (source != NONE or resizes):
            refuse_if_held(rank, ref)
        if request:
            rank.holds += (Hold(request, None if source == NONE else ref, True, instruction.place),)
        posted = Posted(tags, source, candidates, request, instruction, ref, take)
        if source == NONE:
            rank.arrived += ((posted, Message(NONE, rank.index, channel, 0, (), "buffered", "", instruction.place)),)
        else:
            for slot in cleared:  # so that states which differ only in the old value are equal
                rank.values[slot] = 0
            post(rank, posted)
            if ref and request:  # until the wait, it may hold the old value or the new
                ref.store(rank, ref, Unknown())
        if not request:
            wait(rank, BLOCKING)

    written = (slots.whole if resizes else slots.contents)(data.symbol) if data else 0
    sizes = slots.reads(*data.shape[1:]) if data and resizes else slots.reads(element_count(data))
    instruction = out.emit(
        run,
        steers=steers | sizes | slots.guarded(data),
        flows=[(written, slots.address(data) * (not resizes))],
        kills=sum({slots.contents(symbol) if symbol.ndim != 1 else slots.whole(symbol) for symbol in replaced}),
        cargo=channel,
        unloads=slots.contents(data.symbol) if data else 0,
    )
    if sender := step.sender:
        naming = 0 if sender.is_variable else out.layout.process_bits[channel.sender]
        instruction.keeps_sender = slots.contents(sender.symbol)
        instruction.flows.append((instruction.keeps_sender, slots.address(sender) | naming))


def compile_wait(out: Emitter, step: Wait) -> None:
    wait = out.rules.wait
    out.emit(lambda rank: wait(rank, step.request))


def compile_probe(out: Emitter, select: Select, starts: dict[int, int]) -> Instruction:
    """The probe, and a jump to the case that `starts` has for the message's tag. With no message it falls through."""
    first = select.cases[0].receive.channel
    channels = [
        channel
        for channel in out.layout.program.channels.values()
        if (channel.lane, channel.receiver) == (first.lane, first.receiver)
    ]
    peer, steers = _peer(out, select.source, first.sender, "receives from") if select.source else (None, 0)
    senders = {rank for channel in channels for rank in out.layout.ranks[channel.sender]}
    only = next(iter(senders)) if len(senders) == 1 else None
    tags, candidates = frozenset(channel.tag for channel in channels), _candidates(out, channels)
    post, wait = out.rules.post, out.rules.wait

    def note(rank: Rank, posted: Posted, message: Message) -> None:
        rank.probed = message

    def probe(rank: Rank) -> None:
        source, rank.probed = peer(rank) if peer else only, None
        if source != NONE:
            post(rank, Posted(tags, source, candidates, BLOCKING, instruction, None, note, probes=True))
            wait(rank, BLOCKING)

    def dispatch(rank: Rank) -> None:
        if message := rank.probed:
            if message.channel.tag not in starts:
                problem = f"finds a message on {message.channel.name}, for which this select has no receive"
                raise Fault("unmatched_send", problem, "Add a receive for that channel to the select.")
            rank.pc = starts[message.channel.tag]

    instruction = out.emit(probe, steers=steers)
    return out.emit(dispatch, falls_through=bool(select.source))


def _probed_sender(rank: Rank) -> int:
    assert rank.probed
    return rank.probed.sender


def _candidates(out: Emitter, channels: Iterable[Channel]) -> list[tuple[int, range]]:
    return [(out.layout.channel_bit(channel), out.layout.ranks[channel.sender]) for channel in channels]


def _peer(out: Emitter, index: Expr | None, process: Team, verb: str) -> tuple[Peer, int]:
    """With the mask of what decides it."""
    ranks = out.layout.ranks[process]
    if index is None:
        only = ranks[0] if len(ranks) == 1 else None
        return (lambda rank: only), 0
    compute, options = out.compile(index), [*range(len(ranks)), *[NONE] * (index.bounds[0] <= NONE)]

    def peer(rank: Rank) -> int:
        value = compute(rank)
        if type(value) is Unknown:
            value = rank.determined(value, options)
        if 0 <= value < len(ranks):
            return ranks.start + int(value)
        if value == NONE:
            return NONE
        message = f"{verb} {process.name}[{value}], but {process.name} has {counted(len(ranks), 'rank')}"
        raise Fault("peer_out_of_range", message, "Wrap the index with %, test it with an if, or make it none.")

    # Answering whoever sent treats all ranks alike.
    if isinstance(index, Read) and out.slots.senders.get(index.data.symbol) == {process}:
        return peer, out.slots.contents(index.data.symbol)
    return peer, out.slots.reads(index) | out.layout.process_bits[process]


def _replaced(out: Emitter, step: Receive, resizes: bool) -> list[Symbol]:
    """The variables of whose old values nothing is left."""
    sends = (s for s in out.layout.statements if isinstance(s, Send | Exchange) and s.channel is step.channel)
    comes = (not step.source or step.source.bounds[0] > NONE) and all(s.data and not s.data.shape for s in sends)
    filled = step.data if step.data and (resizes or (comes and not step.data.shape)) else None
    return [data.symbol for data in (filled, step.sender) if data and data.is_variable]


def _taking(out: Emitter, step: Receive, resizes: bool) -> Take:
    first, locate_sender = out.layout.ranks[step.channel.sender].start, out.locator(step.sender)
    array = step.data.symbol if step.data and resizes else None

    def take(rank: Rank, posted: Posted, message: Message) -> None:
        into = posted.into
        if into and array:
            rank.values[into.slot] = _sized_for(rank, array, rank.values[into.slot], posted, message)
            into.store(rank, into._replace(count=message.count), message.contents)
        else:
            _fill(rank, into, posted, message)
        if sender := locate_sender(rank):
            sender.store(rank, sender, (NONE if message.sender == NONE else message.sender - first,))

    return take


def _fill(rank: Rank, into: Ref | None, posted: Posted, message: Message) -> None:
    room, count = into.count if into else 0, message.count
    if type(count) is int and type(room) is int and count > room:
        problem = f"has room for {counted(room, 'element')}, but rank {message.sender} sends it {count:,}"
        advice = "Receive into a larger array, or into a [] array with a blocking receive."
        raise Fault("truncation", problem, advice, rank.index, posted.instruction.place)
    if into and count != 0:
        same = count == room or not isinstance(message.contents, Unknown)
        into.store(rank, into, message.contents if same else Unknown())


def _sized_for(rank: Rank, array: Symbol, old: Array, posted: Posted, message: Message) -> Array:
    row, count = old.shape[1:], message.count
    if Unknown in map(type, (count, *row)):
        return zeros(array, (rank.job.knowledge.derive("rows", count, *row) if row else count, *row))
    length = math.prod(row)
    if count and (not length or count % length):
        problem = f"gets {counted(count, 'element')}, which do not fill rows of {length}"
        advice = f"Resize {array.name} first, so that its rows have their length."
        raise Fault("truncation", problem, advice, rank.index, posted.instruction.place)
    return zeros(array, (count and count // length, *row))
