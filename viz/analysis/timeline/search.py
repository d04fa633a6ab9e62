"""Finding calls, steps, regions and marks by their names or places, in the order of time."""

from pathlib import PurePosixPath

import numpy as np

from viz.analysis.index import Index
from viz.analysis.timeline.events import Events


class Matches:
    """The intervals whose name, function or "file:line" holds the text, in any case."""

    def __init__(self, index: Index, text: str) -> None:
        self._activity, self._intervals = index.activity, index.trace.intervals
        regions, sites, text = index.trace.regions, index.trace.sites, text.strip().casefold()
        named = np.array([text in name.casefold() for name in regions.name], bool)
        placed = [
            f"{file}:{line}".casefold().endswith(text)
            if ":" in text and text[-1].isdigit()
            else text in f"{PurePosixPath(file).name}: {function}".casefold()
            for file, line, function in zip(sites.file, sites.line, sites.function, strict=True)
        ]
        fits = named[self._intervals.region] | np.array([*placed, False])[self._intervals.site]
        self._events = Events.at_starts(self._activity, np.flatnonzero(fits))
        self._threads = np.arange(len(index.trace.threads))
        self._bounds = np.searchsorted(self._events.keys, self._activity.key(np.arange(len(self._threads) + 1), 0))

    def __len__(self) -> int:
        return len(self._events)

    def step(self, time: int, interval: int | None, forwards: bool) -> tuple[int, int]:
        """The match after or before an interval, or else a time, and its number from 1. It wraps round at the ends."""
        firsts, lasts, rows = self._bounds[:-1], self._bounds[1:], self._events.rows
        places = self._earlier(time, interval, forwards)
        if not (left := places < lasts if forwards else places > firsts).any():
            places, left = firsts if forwards else lasts, firsts < lasts
        found = rows[places[left] - (not forwards)]
        row = int(found[np.lexsort((found, self._intervals.start[found]))[0 if forwards else -1]])
        return row, int((self._earlier(0, row, True) - firsts).sum())

    def _earlier(self, time: int, interval: int | None, itself: bool) -> np.ndarray:
        """For each thread, where its matches end that come earlier. Of two at one time, the lower row does."""
        if interval is None:
            return np.searchsorted(self._events.keys, self._activity.key(self._threads, time))
        own, start = self._intervals.thread[interval], int(self._intervals.start[interval])
        places = np.searchsorted(self._events.keys, self._activity.key(self._threads, start) + (self._threads < own))
        places[own] = np.searchsorted(self._events.rows, np.int32(interval + itself))
        return np.asarray(places)
