"""A checked drawing unrolled into its ranks, with one way through it to watch."""

import pickle
import zlib
from dataclasses import dataclass, replace

from codegen.checker import Frame, Seat, Walk, walk
from groundwork.errors import FindingsError, UserError
from groundwork.findings import errors_in
from groundwork.progress import Progress
from ide.workflows.checking.verdicts import Checked
from viz.views.rank_map import MOST_RANKS
from viz.views.ranks import Moment, RankView


@dataclass(frozen=True)
class Unrolled:
    seats: tuple[Seat, ...]
    view: RankView
    # Each is packed, as unpacking them all at once would stall the window.
    packed_frames: tuple[bytes, ...]
    cycle: tuple[tuple[int, int], ...]  # of the deadlock in the last frame
    faulty: bool  # the last frame shows a fault

    @property
    def last(self) -> int:
        return len(self.packed_frames) - 1

    def frame(self, index: int) -> Frame:
        frame: Frame = pickle.loads(zlib.decompress(self.packed_frames[index]))
        return frame

    def moment(self, index: int, frame: Frame | None = None) -> Moment:
        """A caller that has unpacked the frame already can hand it in."""
        frame = frame or self.frame(index)
        messages = list(dict.fromkeys((each.sender, each.receiver) for each in frame.transfers))
        return Moment(frame.ranks, messages, frame.text or _arrivals(frame), self.cycle if index == self.last else ())


def unroll(checked: Checked, progress: Progress) -> Unrolled:
    if checked.ranks > MOST_RANKS:
        raise UserError(f"The rank view shows up to {MOST_RANKS:,} ranks.", "Choose fewer.")
    if checked.launched is None:
        raise FindingsError(errors_in(checked.verdict.findings))
    way = walk(*checked.launched, checked.verdict, progress)
    frames = list(way.frames)
    if not way.complete:
        text = f"The view ends after {len(frames) - 1:,} steps, but the program goes on. "
        frames[-1] = replace(frames[-1], text=text + "Choose fewer ranks or smaller parameters to see its end.")
    packed = tuple(zlib.compress(pickle.dumps(frame), 1) for frame in frames)
    faulty = way.complete and checked.verdict.schedule is not None
    view = RankView(way.seats, _links(way), _changing(way))
    return Unrolled(way.seats, view, packed, _cycle(checked, way) if faulty else (), faulty)


def _links(way: Walk) -> dict[tuple[int, int], set[str]]:
    links: dict[tuple[int, int], set[str]] = {}
    # Messages that never arrive give the shape too.
    for transfer in (*(each for frame in way.frames for each in frame.transfers), *way.undelivered):
        links.setdefault((transfer.sender, transfer.receiver), set()).add(transfer.channel)
    return links


def _changing(way: Walk) -> set[str]:
    names: set[str] = set()
    for frame in way.frames:
        for first, state in zip(way.frames[0].ranks, frame.ranks, strict=True):
            names.update(name for name, value in state.values.items() - first.values.items() if value != "?")
    return names


def _cycle(checked: Checked, way: Walk) -> tuple[tuple[int, int], ...]:
    chain = next((each.ranks for each in checked.verdict.findings if each.kind == "deadlock"), ())
    links = []
    for rank, following in zip(chain, chain[1:] + chain[:1], strict=True):
        peers = way.frames[-1].ranks[rank].waits_for
        if peers:  # a chain that is no cycle ends at a rank that has finished
            links.append((rank, following if following in peers else peers[0]))
    return tuple(links)


def _arrivals(frame: Frame) -> str:
    if len(frame.transfers) == 1:
        only = frame.transfers[0]
        return f"Rank {only.receiver} gets a message on {only.channel} from rank {only.sender}."
    channels = ", ".join(sorted({each.channel for each in frame.transfers}))
    return f"{len(frame.transfers):,} messages arrive on {channels}." if frame.transfers else ""
