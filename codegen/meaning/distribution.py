"""The collectives that cut an array into the ranks' parts or join them: scatter, gather, allgather, alltoall.

Sizes that only some ranks can know are sent first, by a small collective of their own.
"""

from dataclasses import replace
from typing import Literal

from codegen.expressions import build
from codegen.expressions.memory import element_count
from codegen.expressions.tree import Data, Expr, is_uniform
from codegen.expressions.types import Scalar
from codegen.meaning.collectives import announce, given_data, packed
from codegen.meaning.program import AllToAll, Assign, Define, Distribute, Resize, Shares, Statement
from codegen.meaning.shares import Share, ShareTable, holds, last_axes, rows_in, written_share
from codegen.meaning.site import Site
from codegen.meaning.storing import as_declared, require_size, resize
from codegen.meaning.teams import Fellows, Meeting
from groundwork.errors import UserError
from groundwork.findings import Place

Kind = Literal["scatter", "gather", "allgather"]


def lower_scatter(meeting: Meeting) -> list[Statement]:
    site = meeting.site
    steps: list[Statement] = []
    part = site.target("into")
    whole = None if meeting.at_root is False else _array(given_data(meeting, part, steps), None)
    if whole and not site.text("into") and not site.text("hub"):
        return _in_place(meeting, "scatter", whole)
    if not whole:
        part = part or site.target(None)
    share = written_share(site, "counts")
    sized_later = max(meeting.fellows.ask(_resized_dimensions), default=0)
    varying = bool(sized_later) or _any_counts(meeting)
    portion: Expr | Shares | None = None
    if whole:
        at_root: list[Statement] = []
        whole = packed(site, whole, "packed", at_root, None)
        if varying:
            table = ShareTable(meeting)
            at_root += [*table.fill(share or _blocks(meeting, whole), _width(whole)), *holds(whole, table.total)]
            portion = table.shares
        else:
            portion = element_count(part) if part else _equal_portion(meeting, whole, at_root)
            at_root += holds(whole, build.times(meeting.count, portion)) if part else []
        steps += meeting.by_role(at_root)
    if sized_later:
        steps += _tell_sizes(meeting, whole, part, portion, sized_later)
    elif whole and part and share:
        part = _own_rows(meeting, part, whole, share, steps)
    call = Distribute(meeting.team, "scatter", part, whole, portion, varying, meeting.root)
    if whole and not part:  # the root of a hub, which keeps its share where it is
        _require_sole_root(meeting)
        call = replace(call, in_place=True)
    return [*steps, call]


def _resized_dimensions(fellows: Fellows, site: Site) -> int:
    part = site.target("into")
    if not part and site.text("hub") and not fellows.is_root_process(site):
        part = site.target(None)
    return len(part.shape) if part and part.resizable else 0


def _tell_sizes(
    meeting: Meeting, whole: Data | None, part: Data | None, portion: Expr | Shares | None, ndim: int
) -> list[Statement]:
    length = Data(meeting.site.temporary("incoming", Scalar.INT))
    counts = Data(portion.counts) if isinstance(portion, Shares) else None
    steps: list[Statement] = [Distribute(meeting.team, "scatter", length, counts, build.ONE, False, meeting.root)]
    row: tuple[Expr, ...] = ()
    if ndim > 1:
        row = announce(meeting, last_axes(whole, ndim - 1, part or whole) if whole else (), ndim - 1, steps)
    if part and part.resizable:
        row = row[len(row) - len(part.shape) + 1 :]
        steps.append(Resize(part.symbol, (rows_in(build.read(length), row), *row)))
    return steps


def lower_gather(meeting: Meeting) -> list[Statement]:
    site = meeting.site
    kind: Kind = "gather" if meeting.root else "allgather"
    steps: list[Statement] = []
    whole = site.target("into") if meeting.at_root is not False else None
    part = given_data(meeting, whole, steps)
    in_place = meeting.at_root is not False and (not whole or whole == part)
    if in_place:
        whole = _array(site.target(None), None)
        if not site.text("hub") or kind == "allgather":
            return _in_place(meeting, kind, whole)
        _require_sole_root(meeting)
        part = None
    share = written_share(site, "counts")
    measured = not _any_counts(meeting) and not _parts_are_equal(meeting)
    varying = measured or _any_counts(meeting)
    table = ShareTable(meeting) if whole and varying else None
    if measured:
        if in_place:
            raise UserError("The parts differ in size, so the root cannot gather in place.", "Give 'into' or 'counts'.")
        length = Data(site.temporary("outgoing", Scalar.INT))
        steps.append(Assign(length, element_count(part)))
        counts = Data(table.shares.counts) if table else None
        steps.append(Distribute(meeting.team, kind, length, counts, build.ONE, False, meeting.root))
    if not whole:
        return [*steps, Distribute(meeting.team, kind, part, None, None, varying, meeting.root)]

    at_root: list[Statement] = []
    after: list[Statement] = []
    resizing = _array(whole, "into").resizable and not in_place
    row = last_axes(part, len(whole.shape) - 1, whole) if resizing and part else whole.shape[1:]
    if table and not measured and not share:
        raise UserError("The root needs the counts too.", "Give it the same 'counts'.", Place(key="counts"))
    portion = table.shares if table else _equal_portion(meeting, whole, at_root) if in_place else element_count(part)
    at_root += table.fill(share, build.product(row)) if table else []
    total = table.total if table else build.times(meeting.count, element_count(part))
    at_root += resize(site, whole.symbol, (rows_in(total, row), *row)) if resizing else holds(whole, total)
    if part and share and not resizing:
        part = _own_rows(meeting, part, whole, share, steps)
    whole = packed(site, whole, "result", at_root, after)
    call = Distribute(meeting.team, kind, part, whole, portion, varying, meeting.root, in_place)
    return [*steps, *meeting.by_role(at_root), call, *meeting.by_role(after)]


def _parts_are_equal(meeting: Meeting) -> bool:
    """Whether all ranks are sure to hand in parts of one size."""
    sizes = [size for size in meeting.fellows.ask(_size_of_part) if size]
    return len(sizes) <= 1 and all(map(is_uniform, sizes))


def _size_of_part(fellows: Fellows, site: Site) -> Expr | None:
    """A root that gathers in place hands in none."""
    if site.text("hub") and not site.text("into") and fellows.is_root_process(site):
        return None
    payload = site.payload()
    return as_declared(element_count(payload)) if payload is None or isinstance(payload, Data) else build.ONE


def _in_place(meeting: Meeting, kind: Kind, data: Data) -> list[Statement]:
    """Every rank has the whole array, and its own part is at its own place in it."""
    site = meeting.site
    site.target(None)
    steps: list[Statement] = []
    after: list[Statement] = []
    whole = packed(site, data, "result", steps, after)
    table = ShareTable(meeting)
    share = written_share(site, "counts") or _blocks(meeting, whole)
    steps += [*table.fill(share, _width(whole)), *holds(whole, table.total)]
    start, rows = (rows_in(size, whole.shape[1:]) for size in (table.offset(meeting.me), table.count(meeting.me)))
    own = build.subscripted(whole, [build.span(start, build.plus(start, rows))])
    at_root = Distribute(meeting.team, kind, None, whole, table.shares, True, meeting.root, in_place=True)
    elsewhere = Distribute(meeting.team, kind, own, None, None, True, meeting.root)
    return [*steps, *meeting.by_role([at_root], [elsewhere]), *after]


def lower_alltoall(meeting: Meeting) -> list[Statement]:
    site = meeting.site
    steps: list[Statement] = []
    after: list[Statement] = []
    into = site.target("into")
    data = _array(given_data(meeting, into, steps), None)
    in_place = not into or into == data
    into = _array(site.target(None) if in_place else into, "into")
    share, into_share = written_share(site, "counts"), written_share(site, "into_counts")
    if (into_share and not share) or len(meeting.fellows.ask(_given_counts)) > 1:
        advice = "Give 'counts' wherever 'into_counts' is given, and give every step of a hub the same keys."
        raise UserError("The counts are incomplete.", advice, Place(key="counts"))
    resizing = into.resizable and not in_place
    row = last_axes(data, len(into.shape) - 1, into) if resizing else into.shape[1:]
    sent: Expr | Shares
    received: Expr | Shares
    if share:
        outgoing = ShareTable(meeting, "send_")
        incoming = outgoing if in_place else ShareTable(meeting, "receive_")
        steps += [*outgoing.fill(share, _width(data)), *holds(data, outgoing.total)]
        sent, received, total = outgoing.shares, incoming.shares, incoming.total
        if not in_place:
            if not into_share:
                counts = (Data(table.shares.counts) for table in (outgoing, incoming))
                steps.append(AllToAll(meeting.team, next(counts), next(counts), build.ONE, build.ONE))
            steps += incoming.fill(into_share, build.product(row), "into_counts")
    else:
        sent = received = _equal_portion(meeting, data, steps)
        total = element_count(data)
    steps += resize(site, into.symbol, (rows_in(total, row), *row)) if resizing else holds(into, total)
    source = None if in_place else packed(site, data, "packed", steps, None)
    into = packed(site, into, "result", steps, after)
    return [*steps, AllToAll(meeting.team, source, into, sent, received), *after]


def _given_counts(_: Fellows, site: Site) -> tuple[bool, bool]:
    return bool(site.text("counts")), bool(site.text("into_counts"))


def _own_rows(meeting: Meeting, part: Data, whole: Data, share: Share, steps: list[Statement]) -> Data:
    """A part may be larger than its share, where every rank can tell what that is."""
    if len(part.shape) != len(whole.shape) or not is_uniform(share(build.ZERO)):
        return part
    rows, set_up = share(meeting.me), meeting.site.scope.home.set_up
    names = [build.read(made.constant) for _, made in set_up if isinstance(made, Define) and made.value == rows]
    if as_declared(part.shape[0]) in (rows, *names):
        return part
    steps += require_size(rows, "<=", part.shape[0], f"this rank's share is more rows than {part.symbol.name} has")
    return build.subscripted(part, [build.span(build.ZERO, rows)])


def _any_counts(meeting: Meeting) -> bool:
    return any(counts for counts, _ in meeting.fellows.ask(_given_counts))


def _require_sole_root(meeting: Meeting) -> None:
    if meeting.at_root is not True:
        advice = "Give 'into', or make the root a process of one rank."
        raise UserError("The root's process has other ranks, which need a place for their part.", advice)


def _blocks(meeting: Meeting, whole: Data) -> Share:
    return lambda index: build.operate("block_size", whole.shape[0], meeting.count, index)


def _equal_portion(meeting: Meeting, whole: Data, steps: list[Statement]) -> Expr:
    for axis, extent in enumerate(map(as_declared, whole.shape)):
        if extent == meeting.count:
            return build.product((*whole.shape[:axis], *whole.shape[axis + 1 :]))
    portion = build.operate("//", element_count(whole), meeting.count)
    problem = f"{whole.symbol.name} does not divide evenly among the ranks, so give counts"
    steps += require_size(build.times(portion, meeting.count), "==", element_count(whole), problem)
    return portion


def _width(array: Data) -> Expr:
    return build.product(array.shape[1:])


def _array(data: Data | None, key: str | None) -> Data:
    if not data or not data.shape:
        raise UserError(
            "This must be an array, with a part for each rank.", "Name one, such as int[count].", Place(key=key)
        )
    return data
