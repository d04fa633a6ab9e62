"""Threads that did not pay: they had no cores, unequal shares of a loop, or nothing to do while one computed."""

from collections.abc import Iterator

import numpy as np

from groundwork.findings import Finding
from groundwork.words import counted
from tracer.pools import CHUNK, SHORTEST_IDLE, merged
from tracer.trace import NONE, Role
from viz.analysis.causes.places import Places, place_of
from viz.analysis.diagnosis.setting import Setting
from viz.analysis.diagnosis.told import MOST_EVIDENCE, Diagnosed, duration, ranks_in_words, sentence
from viz.analysis.index import Index
from viz.analysis.threads import Loop, Team, crowded_ranks, loops, serial_stretches, teams

_STARVED = 0.15  # of the time that a team was in chunks
_UNEVEN = 0.85
_STRETCHES_READ = 24
_MOST_LOOPS = 3


def thread_findings(index: Index) -> list[Diagnosed]:
    """Times are those of ranks: what one would have saved, with all its threads at work."""
    if not (found := [team for team in index.shared(teams) if team.size > 1]):
        return []
    starved = list(_starvation(index, found))
    # A thread that waits for a core ends late, and that is no fault of the loop.
    uneven = [] if starved else [_imbalance(index, loop) for loop in loops(index, 0, index.trace.duration)]
    return [*starved, *[each for each in uneven if each][:_MOST_LOOPS], *_serial_part(index, found)]


def _starvation(index: Index, found: list[Team]) -> Iterator[Diagnosed]:
    trace, intervals, setting = index.trace, index.trace.intervals, index.shared(Setting)
    starved: dict[Team, float] = {}
    for team in found:
        working = int((intervals.end[team.chunks] - intervals.start[team.chunks]).sum())
        queued = int(trace.threads.queued[team.threads[1:]].clip(0).sum())
        queued = min(working, queued + max(0, int(trace.ranks.queued[team.rank])) * team.main_joins_in)
        if queued > _STARVED * working:
            starved[team] = queued / team.size
    if not starved or not (severity := setting.severity(sum(starved.values()), max(starved.values()))):
        return
    worst, lost = max(starved, key=starved.__getitem__), sum(starved.values())
    allowed, sharing = int(trace.ranks.allowed_cores[worst.rank]), int(crowded_ranks(index)[worst.rank])
    cores = int(trace.ranks.host_cores[worst.rank])
    if 0 < allowed < min(worst.size, cores):
        cause = f"rank {worst.rank} was bound to {counted(allowed, 'core')} with its {worst.size:,} threads"
        advice = "Have the launcher bind no rank (--bind-to none), and ask a scheduler for cores with --threads."
    elif sharing:
        cause = f"{sharing:,} threads shared {counted(cores, 'core')}"
        advice = f"Use fewer ranks or fewer threads (--threads), so that ranks times threads is at most {cores:,}."
    else:
        cause, advice = "other work had the cores", "To judge speed, run on a machine that has nothing else to do."
    ranks = tuple(team.rank for team in starved)
    waited = duration(sum(time * team.size for team, time in starved.items()))
    message = sentence(f"the threads of {ranks_in_words(ranks)} waited {waited} in all for a core, because {cause}")
    finding = Finding("threads_without_cores", message, advice, severity=severity, ranks=ranks, seconds=lost / 1e9)
    time = int(intervals.start[worst.chunks].min()), int(intervals.end[worst.chunks].max())
    yield Diagnosed(finding, worst.chunks[:MOST_EVIDENCE], time=time, delay=starved[worst] / 1e9)


def _imbalance(index: Index, loop: Loop) -> Diagnosed | None:
    trace, intervals, setting = index.trace, index.trace.intervals, index.shared(Setting)
    lost, delay = sum(loop.lost.values()), max(loop.lost.values())
    if loop.balance is None or loop.balance > _UNEVEN or not (severity := setting.severity(lost, delay)):
        return None
    ranks = tuple(rank for rank, time in loop.lost.items() if time >= delay / 4)
    team = next(team for team in index.shared(teams) if loop.lost.get(team.rank) == delay)
    rows = loop.chunks[np.isin(intervals.thread[loop.chunks], team.threads)]
    first, last = merged(intervals.start[rows], intervals.end[rows], SHORTEST_IDLE)
    longest, case = int(rows[0]), int(np.searchsorted(first, intervals.start[rows[0]], "right")) - 1
    length, span = int(intervals.end[longest] - intervals.start[longest]), int(last[case] - first[case])
    together = np.count_nonzero((intervals.start[rows] >= first[case]) & (intervals.end[rows] <= last[case]))
    is_drawn = trace.regions.name[intervals.region[longest]] == CHUNK and intervals.step[longest] != NONE
    smaller = "a smaller chunk and schedule: dynamic" if is_drawn else "smaller chunks that free threads take"
    if together < team.size:
        detail = f"it had work for only {together:,} of {team.size:,} threads at a time"
        advice = f"Give it more turns than threads, with {smaller}; or use fewer threads."
    elif length > span / 2:
        detail = f"one chunk took {duration(length)} of a round of {duration(span)}"
        advice = f"Cut the work finer, with {smaller}."
    else:
        detail = "some threads got more work than others"
        advice = (
            f"Let free threads take the next chunk, with {'schedule: dynamic' if is_drawn else 'a dynamic schedule'}."
        )
    message = (
        f'The threads of {ranks_in_words(ranks)} were idle for {1 - loop.balance:.0%} of "{loop.name}": {detail}. '
        f"Evenly shared, it would save {setting.in_words(lost)}."
    )
    finding = Finding("thread_imbalance", message, advice, place_of(trace, longest), severity, ranks, lost / 1e9)
    return Diagnosed(finding, rows[:MOST_EVIDENCE], time=(int(first[case]), int(last[case])), delay=delay / 1e9)


def _serial_part(index: Index, found: list[Team]) -> Iterator[Diagnosed]:
    trace, setting, places = index.trace, index.shared(Setting), index.shared(Places)
    stretches = {team: serial_stretches(index, team, 0, trace.duration) for team in found}
    lost = {team: float(times.sum()) * (1 - 1 / team.size) for team, (_, _, times) in stretches.items()}
    worst = max(lost, key=lost.__getitem__)
    if not (severity := setting.severity(sum(lost.values()), lost[worst])):
        return
    starts, ends, times = stretches[worst]
    marks = (np.arange(_STRETCHES_READ) + 0.5) / _STRETCHES_READ * times.sum()  # a sample, drawn evenly from the time
    chosen, weights = np.unique(np.searchsorted(np.cumsum(times), marks), return_counts=True)
    shares = np.zeros(places.last_code + 1)
    for at, weight in zip(chosen.tolist(), weights.tolist(), strict=True):
        spent = places.profile(int(worst.threads[0]), int(starts[at]), int(ends[at])) * places.is_work
        shares += weight * spent / max(1, spent.sum())
    place, case = int(shares.argmax()), int(times.argmax())
    spot, example = places.spot(place), places.example(place)
    ranks = tuple(team.rank for team, time in lost.items() if time >= lost[worst] / 4)
    share = times.sum() / max(1, int(setting.lives[worst.rank]))
    message = (
        f"On {ranks_in_words(ranks)} the main thread computed alone for up to {share:.0%} of the run, while "
        f"{counted(worst.size - 1, 'other thread')} had nothing to do; most of all in {spot.words}. "
        f"Shared among the threads, it would save {setting.in_words(sum(lost.values()))}."
    )
    advice = "Put that work into a parallel loop too, or use more ranks with fewer threads each."
    if place < places.count and place in places.number[worst.chunks]:  # within a parallel step, but in no chunk
        advice = "That time goes into waking and joining the threads: give the loop more work, or make it a for step."
    finding = Finding("serial_part", message, advice, spot.where, severity, ranks, sum(lost.values()) / 1e9)
    is_marked = place < places.count and trace.regions.role[trace.intervals.region[example]] != Role.CALL
    rows = np.flatnonzero(places.number == place)[:MOST_EVIDENCE] if is_marked else worst.chunks[:0]
    yield Diagnosed(finding, rows, time=(int(starts[case]), int(ends[case])), delay=lost[worst] / 1e9)
