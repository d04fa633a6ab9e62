"""Messages in simulated time.

A rank runs ahead until it needs another, since a named sender's message is the same whenever it is matched. Only when
no rank can go on is a receive from any matched: the one that ends first, so that no later event could have come sooner.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from heapq import heappop, heappush

from codegen.checker import matching
from codegen.checker.state import Message, Posted, Rank, Status
from codegen.meaning.launch import Launch
from codegen.meaning.program import Program
from codegen.simulator.answers import Answers
from codegen.simulator.inputs import Network, Passage
from codegen.simulator.log import Log
from tracer.trace import ANY, NONE, Choices, Messages, Operation, SendMode, Unfinished, Wildcard

_MODES = {"standard": SendMode.STANDARD, "synchronous": SendMode.SYNCHRONOUS, "buffered": SendMode.BUFFERED}


@dataclass(eq=False, slots=True)
class _Letter:
    message: Message
    size: int
    call: int
    costs: Passage
    leaves: float
    flight: float
    noticed: float  # when a probe can see it
    done: float | None  # when its send is complete; None while that waits for the receive
    row: int  # where its numbers start in the log
    taken: bool = False


@dataclass(eq=False, slots=True)
class _Receive:
    posted: Posted
    call: int
    time: float
    found: Message  # filled in when it is matched
    letter: _Letter | None = None


@dataclass(eq=False, slots=True)
class _Box:
    """A rank's messages and receives."""

    rank: Rank
    letters: dict[int, deque[_Letter]] = field(default_factory=dict)  # not matched yet, by sender
    by_time: dict[int, list[tuple[float, int, _Letter]]] | None = None  # heaps by tag, once it has asked for any
    posted: list[_Receive] = field(default_factory=list)  # not matched yet
    wildcards: int = 0  # how many of those are from any
    started: dict[str, list[_Letter | _Receive]] = field(default_factory=dict)  # by request
    missing: int = 0  # matches that its wait still needs
    free: float = 0  # when its next message may leave


_SEND_DONE, _POST, _PROBE, _RECEIVE, _WILDCARDS, _ROOM = 3, 4, 5, 6, 11, 13  # places in a row of the log


class Post:
    def __init__(self, program: Program, launch: Launch, network: Network, log: Log, answers: Answers) -> None:
        self._network, self._log, self._answers = network, log, answers
        self._clocks, self._calls, self._rows = log.clocks, log.calls, log.rows[Messages]
        self._boxes: list[_Box] = []
        self._choices: list[tuple[float, int]] = []  # a heap: when a rank's receive from any could end
        self._channels = {channel.tag: channel for channel in program.channels.values()}
        self._envelopes = {
            tag: (log.communicator(channel.lane, range(launch.size)), *log.datatype(channel.element))
            for tag, channel in self._channels.items()
        }
        self.unreceived = 0
        self.exchanging = False  # whether the next send is half of an exchange

    def open(self, ranks: list[Rank]) -> None:
        self._boxes = list(map(_Box, ranks))

    def send(self, rank: Rank, message: Message) -> None:
        index, box, mode, tag = rank.index, self._boxes[rank.index], message.mode, message.channel.tag
        communicator, datatype, unit = self._envelopes[tag]
        size = self._answers.size(message.count, unit, message.place)
        costs = self._network.message(index, message.receiver, size, mode == "synchronous")
        now, call = self._clocks[index], self._calls[index]
        leaves, self._clocks[index] = max(now, box.free), now + costs.issue
        box.free = leaves + costs.gap
        flight = costs.exchange if self.exchanging or box.posted else costs.one_way
        noticed = leaves + (costs.lead if costs.waits else max(0, flight - costs.receive))
        done = now + costs.issue if mode == "buffered" else None if costs.waits else leaves + costs.send
        letter = _Letter(message, size, call, costs, leaves, flight, noticed, done, len(self._rows))
        self._rows.extend((index, message.receiver, call, NONE, NONE, NONE, NONE, size, tag, communicator))
        self._rows.extend((_MODES[mode], 0, datatype, NONE))
        box.started.setdefault(message.request, []).append(letter)
        self.unreceived += 1
        other = self._boxes[message.receiver]
        other.letters.setdefault(index, deque()).append(letter)
        if other.by_time is not None:
            heappush(other.by_time[tag], (noticed, letter.row, letter))
        if other.wildcards:
            self._settle(other)
            return
        for receive in other.posted:
            if receive.posted.source == index and tag in receive.posted.tags:
                self._match(other, receive, letter)
                break

    def post(self, rank: Rank, posted: Posted) -> None:
        index, box = rank.index, self._boxes[rank.index]
        found = Message(NONE, index, self._channels[min(posted.tags)], 0, (), "", "", posted.instruction.place)
        receive = _Receive(posted, self._calls[index], self._clocks[index], found)
        rank.arrived += ((posted, found),)
        box.started.setdefault(posted.request, []).append(receive)
        box.posted.append(receive)
        if posted.source is None:
            box.wildcards += 1
            if box.by_time is None:
                box.by_time = defaultdict(list)
                for letter in (letter for letters in box.letters.values() for letter in letters):
                    heappush(box.by_time[letter.message.channel.tag], (letter.noticed, letter.row, letter))
        if box.wildcards:
            self._settle(box)
        elif first := _first(box, posted.source, posted.tags):
            self._match(box, receive, first)

    def wait(self, rank: Rank, request: str) -> None:
        box, rank.awaited = self._boxes[rank.index], request
        box.missing = sum(map(_is_open, box.started.get(request, ())))
        if box.missing:
            rank.status = Status.AWAITING
        else:
            self._finish(box)

    def choose(self) -> bool:
        """Matches the receive from any that ends first, if there is one."""
        while self._choices:
            time, index = heappop(self._choices)
            box = self._boxes[index]
            # Whatever changes a rank's earliest match also adds an entry, so an outdated one can go.
            if (best := _earliest(box)) and best[0] == time:
                self._match(box, best[1], best[2])
                self._settle(box)
                return True
        return False

    def note_unfinished(self) -> None:
        for box in self._boxes:
            rank = box.rank
            for request, started in box.started.items():
                blocks = self._calls[rank.index] if rank.status is Status.AWAITING and request == rank.awaited else NONE
                for each in started:
                    self._note_unfinished(each, blocks)

    def _note_unfinished(self, each: _Letter | _Receive, blocks: int) -> None:
        if isinstance(each, _Letter):
            kind, peer, tag, size = Operation.SEND, each.message.receiver, each.message.channel.tag, each.size
        else:
            posted, tag = each.posted, min(each.posted.tags)
            kind = Operation.PROBE if posted.probes else Operation.RECEIVE
            peer, size = ANY if posted.source is None else posted.source, max(0, self._room(each, tag))
        communicator, datatype, _ = self._envelopes[tag]
        tag = ANY if kind is Operation.PROBE else tag
        blocks = blocks if _is_open(each) else NONE
        self._log.rows[Unfinished].extend((each.call, kind, peer, tag, communicator, size, datatype, blocks))

    def _settle(self, box: _Box) -> None:
        """An earlier receive from any has the first choice on its channels."""
        claimed: frozenset[int] = frozenset()
        for receive in list(box.posted):
            posted = receive.posted
            if posted.source is None:
                claimed |= posted.tags
            elif (letter := _first(box, posted.source, posted.tags)) and letter.message.channel.tag not in claimed:
                self._match(box, receive, letter)
        if best := _earliest(box):
            heappush(self._choices, (best[0], box.rank.index))

    def _match(self, box: _Box, receive: _Receive, letter: _Letter) -> None:
        posted, message, found, rows = receive.posted, letter.message, receive.found, self._rows
        receive.letter = letter
        found.sender, found.channel = message.sender, message.channel
        found.count, found.contents = message.count, message.contents
        box.posted.remove(receive)
        if posted.source is None:
            box.wildcards -= 1
            rows[letter.row + _WILDCARDS] |= Wildcard.SOURCE
            self._log.rows[Choices].extend((receive.call, ANY if posted.probes else found.channel.tag, found.sender))
        if posted.probes:
            rows[letter.row + _WILDCARDS] |= Wildcard.TAG
            rows[letter.row + _PROBE] = receive.call
        else:
            letter.taken, self.unreceived = True, self.unreceived - 1
            box.letters[message.sender].remove(letter)
            if not box.letters[message.sender]:
                del box.letters[message.sender]
            rows[letter.row + _POST] = receive.call
            if letter.costs.waits:
                letter.leaves = max(letter.leaves, receive.time - letter.costs.lead)
            if letter.done is None:
                letter.done = letter.leaves + letter.costs.send
                self._served(self._boxes[message.sender], message.request)
        self._served(box, posted.request)

    def _served(self, box: _Box, request: str) -> None:
        if box.rank.status is Status.AWAITING and box.rank.awaited == request:
            box.missing -= 1
            if not box.missing:
                self._finish(box)
                box.rank.wake()

    def _finish(self, box: _Box) -> None:
        index, rows = box.rank.index, self._rows
        now, call, sent, arrivals = self._clocks[index], self._calls[index], 0.0, []
        for each in box.started.pop(box.rank.awaited, ()):
            if isinstance(each, _Letter):
                sent, rows[each.row + _SEND_DONE] = max(sent, each.done or 0), call
            elif (letter := each.letter) and each.posted.probes:
                now = max(now, letter.noticed)
            elif letter:
                arrivals.append((letter.leaves + letter.flight, letter.costs.receive))
                rows[letter.row + _RECEIVE] = call
                rows[letter.row + _ROOM] = max(letter.size, self._room(each, letter.message.channel.tag))
        for arrival, effort in sorted(arrivals):
            now = max(now + effort, arrival)
        self._clocks[index] = max(now, sent)
        matching.finish(box.rank)

    def _room(self, receive: _Receive, tag: int) -> int:
        count = receive.posted.into.count if receive.posted.into else 0
        return count * self._envelopes[tag][2] if isinstance(count, int) else NONE


def _is_open(each: _Letter | _Receive) -> bool:
    return each.done is None if isinstance(each, _Letter) else each.letter is None


def _first(box: _Box, sender: int | None, tags: frozenset[int]) -> _Letter | None:
    """One sender's messages do not overtake each other."""
    for letter in box.letters.get(NONE if sender is None else sender, ()):
        if letter.message.channel.tag in tags:
            return letter
    return None


def _earliest(box: _Box) -> tuple[float, _Receive, _Letter] | None:
    best: tuple[float, _Receive, _Letter] | None = None
    claimed: frozenset[int] = frozenset()
    for receive in box.posted if box.wildcards else ():
        if receive.posted.source is None and box.by_time is not None:
            heaps = [box.by_time[tag] for tag in receive.posted.tags - claimed]
            claimed |= receive.posted.tags
            for heap in heaps:
                while heap and heap[0][2].taken:
                    heappop(heap)
            if soonest := min((heap[0] for heap in heaps if heap), default=None):
                time = max(soonest[0], receive.time)
                letter = _first(box, soonest[2].message.sender, receive.posted.tags)
                if letter and (not best or time < best[0]):
                    best = time, receive, letter
    return best
