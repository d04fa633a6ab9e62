"""Replay: how time, steps and the slider move the cursor of a focus."""

import math
from dataclasses import dataclass, replace

from groundwork.words import format_seconds
from viz.analysis.moments import Moments
from viz.views.focus import Focus
from viz.views.ruler import UNITS

RANGE_SECONDS = 15
_SECOND = 1e9
_QUICKEST_PLAY, _SLOWEST_PACE = 0.5, 100  # seconds for the whole run; nanoseconds in a second


@dataclass(frozen=True)
class Speed:
    name: str
    pace: float | None  # nanoseconds of the run in a second; None to suit the range in focus

    def pace_for(self, focus: Focus) -> float:
        return self.pace or focus.span / RANGE_SECONDS


FITTED = Speed(f"Range in {RANGE_SECONDS} s", None)


class Replay:
    """Each move takes a focus and gives the next."""

    def __init__(self, moments: Moments) -> None:
        self.moments, self.duration = moments, moments.trace.duration
        self.speed = FITTED
        self.direction = 0  # 1 or -1 while it plays
        self._owed = 0.0  # less than a nanosecond, which a slow replay would otherwise lose in every frame
        self._event: tuple[int, int] | None = None  # the time and thread of the last step

    def speeds(self) -> list[Speed]:
        flight = self.moments.usual_flight
        return [FITTED, *([Speed("A message in 1 s", flight)] if flight else []), *self._round_speeds()]

    def next_speed(self, focus: Focus, faster: bool) -> Speed:
        now, rounded = self.speed.pace_for(focus), self._round_speeds()
        if faster:
            return next((each for each in rounded if each.pace_for(focus) > now), self.speed)
        return next((each for each in reversed(rounded) if each.pace_for(focus) < now), self.speed)

    def _round_speeds(self) -> list[Speed]:
        """From one at which a message crawls to one that plays the whole run in an instant."""
        most = max(self.duration / _QUICKEST_PLAY, _SLOWEST_PACE)
        least = min(most / 1000, (self.moments.usual_flight or most) / 10, _SECOND)
        paces = (digit * 10**power for power in range(2, 15) for digit in (1, 2, 5))
        return [
            Speed("Real time" if pace == _SECOND else f"{format_seconds(pace / _SECOND)} per s", pace)
            for pace in paces
            if least <= pace <= most
        ]

    def play(self, focus: Focus, direction: int = 1) -> Focus:
        """From the cursor, if it has some of the range before it; else from the range's near end."""
        self.direction, self._owed = direction, 0.0
        first, last = (focus.start, focus.end)[::direction]
        resumes = focus.cursor is not None and focus.start <= focus.cursor <= focus.end and focus.cursor != last
        return focus if resumes else replace(focus, cursor=first)

    def pause(self) -> None:
        self.direction = 0

    def stop(self, focus: Focus) -> Focus:
        self.pause()
        return replace(focus, cursor=None)

    def advance(self, focus: Focus, seconds: float) -> Focus:
        """It pauses at the end of the range."""
        if focus.cursor is None or not self.direction:
            self.pause()
            return focus
        whole, self._owed = divmod(self._owed + seconds * self.speed.pace_for(focus), 1)
        cursor = min(max(focus.cursor + self.direction * int(whole), focus.start), focus.end)
        if cursor == (focus.end if self.direction > 0 else focus.start):
            self.pause()
        return replace(focus, cursor=cursor)

    def scrub(self, focus: Focus, share: float) -> Focus:
        return replace(focus, cursor=focus.start + round(min(max(share, 0), 1) * focus.span))

    def step(self, focus: Focus, forwards: bool) -> Focus:
        """To the next event of the selected rank, or of any. The range follows if the event lies outside it."""
        self.pause()
        unplaced = focus.start - 1 if forwards else focus.end + 1
        event = self.moments.event_beside(unplaced if focus.cursor is None else focus.cursor, forwards, focus.rank)
        if event is None:
            return focus
        self._event, time = event, event[0]
        if not focus.start <= time <= focus.end:
            focus = focus.showing(time - focus.span / 2, time + focus.span / 2, self.duration)
        return replace(focus, cursor=time)

    def caption(self, focus: Focus) -> str:
        """What the rank that was stepped to, or else the selected one, does."""
        if focus.cursor is None:
            return ""
        if self._event and self._event[0] == focus.cursor:
            time, thread = self._event
            return f"rank {self.moments.trace.threads.rank[thread]}: {self.moments.doing(thread, time)}"
        return "" if focus.rank is None else f"rank {focus.rank}: {self.moments.rank_doing(focus.rank, focus.cursor)}"


def clock(time: int, focus: Focus) -> str:
    """With digits enough to tell ten thousand moments of the range apart."""
    unit, power = next((unit for unit in UNITS if focus.end >= 10 ** unit[1]), UNITS[-1])
    decimals = min(power, max(0, power + 4 - int(math.log10(max(focus.span, 1)))))
    return f"{time / 10**power:,.{decimals}f} {unit}"
