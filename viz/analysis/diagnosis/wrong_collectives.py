"""Collectives on which the ranks disagree. Only the first of a communicator is told: the later ones follow from it."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from groundwork.findings import Finding
from tracer.table import Ints
from tracer.trace import NONE, Reduction, Trace
from viz.analysis.causes.dependencies import Mask, named
from viz.analysis.causes.places import interval_words, place_of
from viz.analysis.diagnosis.datatypes import amount, types_differ
from viz.analysis.diagnosis.told import Diagnosed, call_name, distinct, rank_of, sentence, shown_by, subject

_MOST_TOLD = 3
_MOST_EXAMINED = 50


def collective_mismatches(trace: Trace) -> Iterator[Diagnosed]:
    parts, told = trace.collectives, set[int]()
    if not len(parts):
        return
    suspects = np.flatnonzero(_suspects(trace)[parts.operation])
    in_order = parts.operation[suspects[np.argsort(trace.intervals.start[parts.call[suspects]], kind="stable")]]
    for operation in in_order[np.sort(np.unique(in_order, return_index=True)[1])][:_MOST_EXAMINED].tolist():
        rows = suspects[parts.operation[suspects] == operation]
        communicator = int(parts.communicator[rows[0]])
        if len(told) < _MOST_TOLD and communicator not in told and (found := _examine(trace, rows)):
            told.add(communicator)
            yield found


def _sizes(trace: Trace) -> tuple[Ints, Mask, Mask]:
    """Each part's amount of data; whether that must be the same for all; and whether all that is given is got."""
    parts, region = trace.collectives, trace.intervals.region[trace.collectives.call]
    is_plain = ~np.isin(parts.communicator, trace.members.communicator[trace.members.side != 0])
    is_plain &= ~named(trace, "neighbor", "reduce_scatter")[region]
    is_even = is_plain & named(trace, "bcast", "reduce", "scan")[region]
    is_dealt = is_plain & (named(trace, "gather", "scatter", "alltoall") & ~named(trace, "allgather"))[region]
    return np.maximum(parts.bytes_sent, parts.bytes_received), is_even, is_dealt


def _suspects(trace: Trace) -> Mask:
    """By operation."""
    parts, members = trace.collectives, trace.members
    one = np.zeros(parts.operation.max() + 1, np.int64)
    one[parts.operation] = np.arange(len(parts))
    other, (size, is_even, is_dealt) = one[parts.operation], _sizes(trace)
    differs = is_even & (size != size[other])
    for column in (trace.intervals.region[parts.call], parts.root, parts.reduction, parts.datatype):
        differs |= column != column[other]
    expected = np.bincount(members.communicator, minlength=parts.communicator.max() + 1)[parts.communicator[one]]
    surplus = np.bincount(parts.operation, np.where(is_dealt, parts.bytes_sent - parts.bytes_received, 0))
    return np.asarray(
        (np.bincount(parts.operation, differs) > 0) | (np.bincount(parts.operation) < expected) | (surplus != 0)
    )


def _examine(trace: Trace, rows: Ints) -> Diagnosed | None:
    parts, members, types = trace.collectives, trace.members, trace.datatypes
    calls, own = parts.call[rows], members.communicator == parts.communicator[rows[0]]
    ranks, name = rank_of(trace, calls), call_name(trace, calls[0])

    def disagreement(values: Ints, words: Callable[[int], str], advice: str) -> Diagnosed | None:
        usual = values == Counter(values.tolist()).most_common(1)[0][0]
        if usual.all():
            return None
        odd, other = int(np.argmin(usual)), int(np.argmax(usual))
        few, most = (subject(ranks[values == values[at]], "calls", "call") for at in (odd, other))
        message = sentence(
            f"{few} {interval_words(trace, calls[odd])}{words(odd)}, "
            f"where {most} {call_name(trace, calls[other])}{words(other)}"
        )
        blamed = distinct(ranks[~usual], ranks)
        finding = Finding("collective_mismatch", message, advice, place_of(trace, calls[odd]), "error", blamed)
        return shown_by(trace, finding, *np.append(calls[odd], calls[:100])[:, None])

    advice = "Let all ranks of a communicator call the same collectives in the same order."
    if found := disagreement(trace.intervals.region[calls], lambda _: "", advice):
        return found
    absent = np.setdiff1d(members.rank[own], ranks)
    if len(skipping := absent[trace.ranks.finished[absent] == 1]):
        message = sentence(
            f"{subject(skipping, 'never calls', 'never call')} the {interval_words(trace, calls[0])} "
            f"that {subject(ranks, 'calls', 'call')}"
        )
        advice = f"Let every rank of the communicator call {name}: move it out of any condition on the rank."
        where, blamed = place_of(trace, calls[0]), distinct(skipping, ranks)
        if name == "MPI_Comm_dup" and (where.file or "").endswith(".py"):
            advice = "Let every rank run that line: mpi4py makes this call within a reduce, allreduce or scan too."
        return shown_by(
            trace, Finding("collective_mismatch", message, advice, where, "error", blamed), *calls[:100, None]
        )
    if members.side[own].any():
        return None

    root, reduction, datatype = parts.root[rows], parts.reduction[rows], parts.datatype[rows]
    sizes = _sizes(trace)
    size, is_even, is_dealt = sizes[0][rows], sizes[1][rows], sizes[2][rows]
    usual = Counter(datatype.tolist()).most_common(1)[0][0]
    is_odd = [
        NONE not in (usual, each) and types_differ(types, each, usual, bytes_)
        for each, bytes_ in zip(datatype.tolist(), size.tolist(), strict=True)
    ]

    def kind(at: int) -> str:
        return f" with {types.name[datatype[at]]}"

    def data(at: int) -> str:
        return f" with {amount(types, datatype[at], int(size[at]))}"

    found = (
        disagreement(root, lambda at: f" with root {root[at]}", "Give the same root on every rank.")
        or disagreement(reduction, lambda at: f" with {_operator(reduction[at])}", "Give the same one on every rank.")
        or disagreement(np.array(is_odd, np.int8), kind, "Give the same type on every rank, to send and to receive.")
        or disagreement(size * is_even, data, "Give the same count on every rank.")
    )
    given, got = int(parts.bytes_sent[rows].sum()), int(parts.bytes_received[rows].sum())
    if found or len(absent) or not own.any() or not is_dealt.all() or given == got:
        return found
    message = (
        f"In {interval_words(trace, calls[0])} the ranks give {amount(types, usual, given)} in all, "
        f"but expect {amount(types, usual, got)}."
    )
    advice = "Make the counts agree: each is what one rank gives to one other, not the total."
    blamed = distinct(root[root != NONE], ranks)
    finding = Finding("collective_mismatch", message, advice, place_of(trace, calls[0]), "error", blamed)
    return shown_by(trace, finding, *calls[:100, None])


def _operator(reduction: int) -> str:
    return "another operation" if reduction == Reduction.OTHER else f"MPI_{Reduction(reduction).name}"
