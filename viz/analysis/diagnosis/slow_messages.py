"""Ways of sending that cost more than they need: many tiny messages, and collectives made by hand."""

from collections.abc import Iterator

import numpy as np

from groundwork.findings import Finding
from groundwork.words import counted, format_bytes
from tracer.table import Ints
from tracer.trace import NONE
from viz.analysis.causes.blame import blame_of
from viz.analysis.causes.dependencies import lacks_causes, named
from viz.analysis.causes.places import Places, interval_words, place_of
from viz.analysis.causes.waits import waits_of
from viz.analysis.diagnosis.setting import Setting
from viz.analysis.diagnosis.told import MOST_EVIDENCE, Diagnosed, distinct, rank_of, sentence, shown_by, subject
from viz.analysis.index import Index

TINY = 256  # bytes
MANY = 1000
_MOSTLY = 0.8
_FEWEST_PEERS = 3
_MOST_OF_THE_TIME = 0.5


def _cost(index: Index, rows: Ints) -> float:
    """The time in the calls of these messages, but for the waiting that other work caused."""
    messages, intervals, waits = index.trace.messages, index.trace.intervals, index.shared(waits_of)
    is_own = np.zeros(len(intervals) + 1, bool)
    for calls in (messages.send, messages.send_done, messages.post, messages.receive):
        is_own[calls[rows]] = True
    calls = np.flatnonzero(is_own[:-1])
    caused = index.shared(blame_of).delay[is_own[waits.call]].sum()
    return float((intervals.end[calls] - intervals.start[calls]).sum() - caused)


def _heard_before(index: Index) -> Ints:
    """For each interval, a count that rises wherever its thread gets a message or joins a collective."""
    trace = index.trace
    hears = np.zeros(len(trace.intervals) + 1, bool)
    hears[trace.messages.receive] = hears[trace.collectives.call] = True
    return np.cumsum(hears[:-1], dtype=np.int32)


def _bursts(index: Index) -> tuple[Ints, Ints, np.typing.NDArray[np.bool_]]:
    """The sends in order, their places, and whether each follows the last from its place with nothing heard between."""
    messages, intervals = index.trace.messages, index.trace.intervals
    rows = np.flatnonzero(messages.send != NONE).astype(np.int32)
    rows = rows[np.argsort(messages.send[rows], kind="stable")]
    send = messages.send[rows]
    place, goes_on = index.shared(Places).number[send], np.zeros(len(rows), bool)
    goes_on[1:] = (
        (np.diff(place) == 0) & (np.diff(intervals.thread[send]) == 0) & (np.diff(_heard_before(index)[send]) == 0)
    )
    return rows, place, goes_on


def message_findings(index: Index) -> Iterator[Diagnosed]:
    messages = index.trace.messages
    rows, place, goes_on = _bursts(index)
    receiver, counts = messages.receiver[rows], np.bincount(place)
    to_the_same = np.diff(receiver, prepend=NONE) == 0
    repeated = np.bincount(place, goes_on & to_the_same & (messages.bytes[rows] <= TINY))
    for number in np.flatnonzero((counts >= MANY) & (repeated >= _MOSTLY * counts)).tolist():
        yield from _tiny(index, rows[place == number])
    yield from _fans(index, rows, place, goes_on & ~to_the_same, outwards=True)
    yield from _gathers(index)


def _tiny(index: Index, rows: Ints) -> Iterator[Diagnosed]:
    trace, messages, setting = index.trace, index.trace.messages, index.shared(Setting)
    cost, call = _cost(index, rows), messages.send[rows[0]]
    if severity := setting.severity(cost, cost):
        ranks, size = distinct(messages.sender[rows]), format_bytes(messages.bytes[rows].mean())
        message = sentence(
            f"{subject(ranks, 'sends', 'send')} {len(rows):,} messages of {size} one after another in "
            f"{interval_words(trace, call)}, which takes {setting.in_words(cost)}"
        )
        advice = "Collect the values in an array and send that once: a message costs far more than its bytes do."
        finding = Finding("tiny_messages", message, advice, place_of(trace, call), severity, ranks, cost / 1e9)
        burst = messages.send[rows], messages.receive[np.roll(rows, -20)]
        yield shown_by(trace, finding, *burst, messages=rows, pattern="tiny_messages")


def transfer_findings(index: Index) -> Iterator[Diagnosed]:
    """For a run that lost most of its time within MPI, although nobody's work was to blame."""
    trace, setting, places = index.trace, index.shared(Setting), index.shared(Places)
    cost = float((setting.lives - setting.useful).sum() - index.shared(blame_of).of_work.sum())
    if (
        setting.share(cost) < _MOST_OF_THE_TIME
        or setting.severity(cost, cost) != "warning"
        or setting.coordinator is not None
        or lacks_causes(trace)
    ):
        return
    if trace.ranks.queued.clip(0).sum() >= cost / 4:
        return  # they waited for cores
    lengths = trace.intervals.end - trace.intervals.start
    times = np.bincount(places.number, lengths) * ~places.is_work[: places.count]
    if not times.any():
        return
    calls = np.flatnonzero(places.number == times.argmax())
    if trace.origin == "imported" and named(trace, "mpi_init", "finalize")[trace.intervals.region[calls[0]]]:
        return  # starting and ending MPI is no communication
    message = (
        f"The ranks communicate more than they compute: {setting.in_words(cost)} passes within MPI although no rank's "
        f"work holds it up, most of all in {counted(len(calls), 'call')} of {interval_words(trace, calls[0])}."
    )
    advice = "Give each rank more work between its calls: use a larger problem, fewer ranks, or fewer messages."
    ranks, longest = distinct(rank_of(trace, calls)), calls[lengths[calls].argmax()]
    finding = Finding("communication_bound", message, advice, place_of(trace, calls[0]), "info", ranks, cost / 1e9)
    yield shown_by(trace, finding, np.append(longest, calls[:MOST_EVIDENCE]), pattern="communication_bound")


def _gathers(index: Index) -> Iterator[Diagnosed]:
    trace, messages = index.trace, index.trace.messages
    counts = np.bincount(messages.receiver, minlength=len(trace.ranks))
    rows = np.flatnonzero((messages.receiver == counts.argmax()) & (messages.post != NONE) & (messages.send != NONE))
    rows = rows[np.argsort(messages.post[rows], kind="stable")]
    speaks = np.zeros(len(trace.intervals) + 1, bool)
    speaks[messages.send] = speaks[trace.collectives.call] = True
    post, goes_on = messages.post[rows], np.zeros(len(rows), bool)
    place = index.shared(Places).number[post]
    goes_on[1:] = (
        (np.diff(place) == 0) & (np.diff(messages.receiver[rows]) == 0) & (np.diff(messages.sender[rows]) != 0)
    )
    goes_on[1:] &= np.diff(np.cumsum(speaks, dtype=np.int32)[post]) == 0
    yield from _fans(index, rows, place, goes_on, outwards=False)


def _fans(
    index: Index, rows: Ints, place: Ints, goes_on: np.typing.NDArray[np.bool_], outwards: bool
) -> Iterator[Diagnosed]:
    """Loops in which a rank sends to all the others, or receives from them."""
    trace, messages, setting = index.trace, index.trace.messages, index.shared(Setting)
    burst = np.cumsum(~goes_on, dtype=np.int32)
    in_fan = np.bincount(burst)[burst] >= max(_FEWEST_PEERS, len(trace.ranks) - 1)
    for number in np.flatnonzero(np.bincount(place, in_fan) > _MOSTLY * np.bincount(place)).tolist():
        own = rows[in_fan & (place == number)]
        roots, peers = (messages.sender, messages.receiver)[:: 1 if outwards else -1]
        ranks, cost = distinct(roots[own]), _cost(index, own)
        if len(np.unique(peers[own])) < len(trace.ranks) - 1 or not (severity := setting.severity(cost, cost)):
            continue
        if (
            not outwards
            and np.bincount(burst[place == number]).max() > len(trace.ranks)
            and messages.wildcards[own].any()
        ):
            continue  # it takes messages as they come
        if outwards and setting.coordinator in ranks and messages.wildcards.any():
            continue  # a farm hands out its first tasks
        calls = (messages.send if outwards else messages.post)[own]
        better = "MPI_Bcast or MPI_Scatter" if outwards else "MPI_Gather or MPI_Reduce"
        better = "MPI_Allgather or MPI_Alltoall" if len(ranks) == len(trace.ranks) else better
        verb = subject(ranks, "sends to", "send to") if outwards else subject(ranks, "receives from", "receive from")
        message = sentence(
            f"{verb} every other rank in turn in {interval_words(trace, calls[0])}, "
            f"which takes {setting.in_words(cost)}"
        )
        advice = f"Use {better}: MPI can spread that over the ranks, and its time grows more slowly with their number."
        finding = Finding(
            "hand_made_collective", message, advice, place_of(trace, calls[0]), severity, ranks, cost / 1e9
        )
        fan = calls, np.roll(calls, 2 - len(trace.ranks))
        yield shown_by(trace, finding, *fan, messages=own, pattern="hand_made_collective")
