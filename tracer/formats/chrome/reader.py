"""Reads Chrome trace JSON. Processes become ranks."""

import re
from array import array
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from groundwork.words import counted
from tracer.formats.building import MOST_THREADS, build_trace
from tracer.formats.chrome.flows import SIZES, Flows, rows_of
from tracer.formats.chrome.stream import Stream
from tracer.formats.chrome.values import Unusable, label, mapping, nanoseconds, number, whole
from tracer.formats.chrome.writer import EXPORTER
from tracer.formats.naming import RegionNames
from tracer.formats.nesting import DEEPEST, TooDeep
from tracer.formats.recording import UNKNOWN, Lives, Moves, Parts, Recording, Spans
from tracer.formats.source import Reader, Source
from tracer.trace import NONE, Counters, Polls, Samples, Sites, Trace

_START = re.compile(rb'\s*(\{.*"traceEvents"\s*:|\[[\s,]*\{.*"ph"\s*:)', re.DOTALL)
_RANK = re.compile(r"(?:mpi[ _]*)?rank[ _]*(\d{1,6})\b", re.IGNORECASE)
_SPAN = ("thread", "start", "end", "region", "depth", "site")
_END = _SPAN.index("end")


def _read(source: Source) -> Trace:
    stream = Stream(source)
    events, passed_over = _Events(source), Counter[str]()
    for event in stream:
        events.is_exported = stream.about.get("exporter") == EXPORTER
        try:
            if event and not events.add(event):
                passed_over["of kinds that Rankloom does not show, such as asynchronous ones"] += 1
        except (Unusable, RecursionError):
            passed_over["without a usable time or duration"] += 1
    source.notes += [f"Left out: {counted(count, 'event')} {why}." for why, count in passed_over.items()]
    trace = build_trace(source, events.recording())
    return replace(
        trace, complete=trace.complete and not (events.is_exported and stream.about.get("complete") is False)
    )


def _in_order(name: str) -> tuple[bool, int, str]:
    return (False, int(name), "") if re.fullmatch(r"-?[0-9]{1,20}", name) else (True, 0, name)


class _Events:
    def __init__(self, source: Source) -> None:
        self.is_exported = False
        self._source, self._names, self._flows = source, RegionNames(), Flows()
        self._threads: dict[tuple[str, str], int] = {}
        self._regions: dict[tuple[str, str], int] = {}
        self._counters: dict[tuple[str, str], int] = {}
        self._sites: dict[tuple[str, int, str], int] = {}
        self._about: dict[str, dict[str, Any]] = defaultdict(dict)  # of each process
        self._lives: dict[int, tuple[int, int]] = {}
        self._spans, self._brackets, self._parts, self._moves, self._polls, self._samples = (
            array("q") for _ in range(6)
        )
        self._values = array("d")

    def add(self, event: dict[str, Any]) -> bool:
        """Whether it is of a kind that we show."""
        phase, args = label(event.get("ph")), mapping(event.get("args"))
        if phase == "M":
            self._metadata(event, args)
            return True
        if phase not in ("X", "B", "E", "i", "I", "R", "C", "s", "t", "f"):
            return False
        time = nanoseconds(event.get("ts"))
        end = time + nanoseconds(event["dur"]) if phase == "X" and "dur" in event else UNKNOWN
        if phase == "C":
            self._counter(event, args, time)
        elif self.is_exported and "message" in args:
            self._flows.add_exported(args, self._thread(event), time)
        elif phase in "stf":
            self._flows.add(event, args, phase, self._thread(event), time, NONE)
        elif phase == "E":
            self._brackets.extend((self._thread(event), time, NONE))
        else:
            self._slice(event, args, phase, time, end if phase in "XB" else time)
        return True

    def _thread(self, event: dict[str, Any]) -> int:
        key = label(event.get("pid", 0)), label(event.get("tid", 0))
        if len(self._threads) > MOST_THREADS:
            message = f"This trace has over {MOST_THREADS:,} threads."
            raise self._source.refused(message, "Cut it down with the tool that wrote it.")
        return self._threads.setdefault(key, len(self._threads))

    def _metadata(self, event: dict[str, Any], args: dict[str, Any]) -> None:
        if event.get("name") == "process_name":
            self._about[label(event.get("pid", 0))] = {key: label(args.get(key)) for key in ("name", "host")}
        elif self.is_exported and event.get("name") == "thread_name":
            start, end = (whole(args, key, otherwise=UNKNOWN, beyond=1 << 62) for key in ("start_ns", "end_ns"))
            self._lives[self._thread(event)] = start, end

    def _slice(self, event: dict[str, Any], args: dict[str, Any], phase: str, start: int, end: int) -> None:
        span, thread, name = len(self._spans) // len(_SPAN), self._thread(event), label(event.get("name"))
        kind = label(event.get("cat")) if self.is_exported else "" if phase in "XB" else "mark"
        if (region := self._regions.get((name, kind))) is None:
            region = self._names.exported(name, kind) if kind else self._names.number(name)
            self._regions[name, kind] = region
        site = NONE
        if "line" in args and (file := label(args.get("file"))):
            place = file, whole(args, "line", otherwise=0, beyond=1 << 30), label(args.get("function"))
            site = self._sites.setdefault(place, len(self._sites))
        depth = whole(args, "depth", beyond=DEEPEST) if self.is_exported else NONE
        self._spans.extend((thread, start, end, region, depth, site))
        if phase == "B":
            self._brackets.extend((thread, start, span))
        if "bind_id" in event and (event.get("flow_in") or event.get("flow_out")):
            step = "f" if not event.get("flow_out") else "t" if event.get("flow_in") else "s"
            self._flows.add(event, args, step, thread, max(start, end) if step == "f" else start, span)
        if not self.is_exported:
            return
        if "collective" in args:
            sizes = (whole(args, key, beyond=SIZES) for key in ("gives", "gets"))
            self._parts.extend((span, whole(args, "communicator"), whole(args, "root"), *sizes, whole(args, "done")))
        if "target" in args:
            self._moves.extend((span, whole(args, "source"), whole(args, "target"), whole(args, "bytes", beyond=SIZES)))
        if "polls" in args:
            self._polls.extend((span, whole(args, "polls", beyond=SIZES)))

    def _counter(self, event: dict[str, Any], args: dict[str, Any], time: int) -> None:
        name = label(event.get("name")) or "unnamed"
        # Other tools' counters belong to a process, whatever thread they name.
        thread = self._thread(event if self.is_exported else {"pid": event.get("pid", 0), "tid": ""})
        for series, value in args.items():
            series = "" if series == "value" else label(series)
            key = (
                (name, series)
                if self.is_exported
                else (" ".join(filter(None, [name, label(event.get("id")), series])), "")
            )
            with suppress(Unusable):
                self._values.append(number(value, 1 << 1000))  # type: ignore[arg-type]
                self._samples.extend((self._counters.setdefault(key, len(self._counters)), thread, time))

    def _close_brackets(self) -> None:
        """A file need not be in the order of time."""
        brackets, begun, last = rows_of(self._brackets, 3), list[int](), NONE
        for thread, time, span in zip(
            *(each.data for each in np.ascontiguousarray(brackets[:, np.lexsort(brackets[[1, 0]])])), strict=True
        ):
            if thread != last:
                begun, last = [], thread
            if span != NONE:
                begun.append(span)
                if len(begun) > DEEPEST:
                    raise TooDeep
            elif begun:
                self._spans[begun.pop() * len(_SPAN) + _END] = time

    def _ranks(self) -> dict[str, int]:
        """By their names where these say so, and else in the order of their ids."""
        pids = sorted({pid for pid, _ in self._threads} | self._about.keys(), key=_in_order)
        told = [_RANK.match(self._about[pid].get("name", "")) for pid in pids]
        ranks = [int(found[1]) for found in told if found]
        return dict(zip(pids, ranks if sorted(ranks) == list(range(len(pids))) else range(len(pids)), strict=True))

    def recording(self) -> Recording:
        self._close_brackets()
        ranks = self._ranks()
        for pid in ranks.keys() - {pid for pid, _ in self._threads}:
            self._threads[pid, ""] = len(self._threads)
        # A main thread has its process's id, or else the lowest. It also takes what belongs to no thread.
        keys = sorted(self._threads, key=lambda key: (ranks[key[0]], not key[1], key[0] != key[1], _in_order(key[1])))
        rows, kept, mains = np.zeros(len(keys), np.int32), list[tuple[str, str]](), dict[str, int]()
        for pid, tid in keys:
            if tid or pid not in mains:
                mains.setdefault(pid, len(kept))
                kept.append((pid, tid))
            rows[self._threads[pid, tid]] = len(kept) - 1 if tid else mains[pid]
        start, end = (
            np.array([self._lives.get(self._threads[key], (UNKNOWN,) * 2) for key in kept], np.int64).reshape(-1, 2).T
        )

        spans = Spans.of(**dict(zip(_SPAN, rows_of(self._spans, len(_SPAN)), strict=True)))
        if not _are_nested(spans):
            spans = replace(spans, depth=np.full(len(spans), NONE, np.int32))
        sends, receives = (
            replace(ends, thread=rows[ends.thread]) for ends in self._flows.ends(spans, self._names, self._source.notes)
        )
        span, communicator, root, gives, gets, done = rows_of(self._parts, 6)
        done = np.where(done < len(spans), done, NONE)
        parts = Parts.of(
            span=span, communicator=communicator, root=root, bytes_sent=gives, bytes_received=gets, done=done
        )
        counter, thread, time = rows_of(self._samples, 3)
        names, units = zip(*self._counters, strict=True) if self._counters else ((), ())
        file, line, function = zip(*self._sites, strict=True) if self._sites else ((), (), ())
        titles = {rank: self._about[pid].get("name", "") for pid, rank in ranks.items()}
        return Recording(
            Lives.of(rank=[ranks[pid] for pid, _ in kept], start=start, end=end),
            *(self._names, replace(spans, thread=rows[spans.thread]), sends, receives, parts if len(parts) else None),
            Moves.of(**dict(zip(("span", "source", "target", "bytes"), rows_of(self._moves, 4), strict=True))),
            Counters.of(name=names, unit=units),
            Samples.of(counter=counter, thread=rows[thread], time=time, value=np.frombuffer(self._values)),
            sites=Sites.of(file=file, line=line, function=function),
            hosts={rank: self._about[pid].get("host", "") for pid, rank in ranks.items()},
            processes={rank: re.sub(r"(?is)^rank \d+(?: \((.*)\))?$", r"\1", title) for rank, title in titles.items()},
            polls=Polls.of(**dict(zip(("call", "count"), rows_of(self._polls, 2), strict=True))),
        )


def _are_nested(spans: Spans) -> bool:
    """Whether the depths that an export gives can be those of its slices. They place those of no length exactly."""
    is_first, rise = np.diff(spans.thread, prepend=NONE) != 0, np.diff(spans.depth, prepend=NONE)
    return bool((np.diff(spans.thread) >= 0).all() and (rise <= 1).all() and not spans.depth[is_first].any())


READER = Reader("Chrome trace JSON", lambda head: bool(_START.match(head)), _read)
