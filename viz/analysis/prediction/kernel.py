"""The replay itself. Times are nanoseconds, and a time below 0 has not come yet."""

from tracer.table import Floats, Ints

# What a call does, in the order in which it does them.
POST, SEND, ENTER, PROBE, RECEIVE, SENT, LEAVE = range(7)
# Of a kind of message.
ISSUE, SENDING, ONE_WAY, RECEIVING, GAP, LEAD, WAITS, CROSSES = range(8)
# Whom a rank needs before it can leave a collective.
NOBODY, ROOT, OTHERS = range(3)
# Of a region: it computes, is a step made faster, or is a call.
COMPUTES, FASTER, CALL = range(3)
NO_ACTION, IDLE_POLLS = -1, -2
# Of the settings.
STEP_SCALE, TRACING, GAP_SAVING = range(3)

ROW, ACTION, DEPTH, PASSED, FASTER_DEPTH, STATUS, FORCED = range(7)  # of each thread; PASSED is a measured time
CLOCK, NEXT_SEND, BURST, LAST_ARRIVAL = 0, 1, 3, 5  # of each thread; all but the clock for either link
LATEST, SECOND, ROOT_ENTRY, MISSING = range(4)  # of each collective
LEFT, POSTED, WAITER, SORT = range(4)  # of each message; SORT is its row of costs
_READY, _BLOCKED, _DONE = range(3)
_BETWEEN_ROWS = -3
_KIND, _LAST, _ITEM_SHIFT = 7, 8, 4  # the bits of an action


def arrange(rows: Ints, bases: Ints, head: Ints, actions: Ints) -> None:
    """Sort the actions by their calls, each as one number: with many ranks, a replay's time goes into cache misses.

    `rows` has the call of each item for one kind after another, from `bases` on. `head` gets each call's first action.
    """
    for row in rows:
        if row >= 0:
            head[row] = max(head[row], 0) + 1
    total = 0
    for row in range(len(head)):
        if head[row] > 0:
            total += head[row]
            head[row], actions[total - 1] = total, _LAST
    for kind in range(len(bases) - 2, -1, -1):
        for item in range(bases[kind + 1] - bases[kind] - 1, -1, -1):
            row = rows[bases[kind] + item]
            if row >= 0:
                head[row] -= 1
                actions[head[row]] += (item << _ITEM_SHIFT) + kind


def replay(
    first: Ints,
    born: Ints,
    died: Ints,
    start: Ints,
    end: Ints,
    depth: Ints,
    region: Ints,
    step: Ints,
    nature: Ints,
    hastened: Ints,
    column: Ints,
    scale: Floats,
    settings: Floats,
    head: Ints,
    actions: Ints,
    costs: Floats,
    operation: Ints,
    is_root: Ints,
    need: Ints,
    own_time: Floats,
    after: Floats,
    bounds: Ints,
    part_thread: Ints,
    new_start: Ints,
    new_end: Ints,
    worked: Floats,
    state: Ints,
    times: Floats,
    opened: Ints,
    ready: Ints,
    mail: Floats,
    entered: Floats,
    meeting: Floats,
) -> int:
    """Each thread runs until it needs something that has not happened, and is woken when that has.

    The code just before a `hastened` row is made faster, as is all within a region of that `nature`.
    If all wait, the send or collective that came first in the measured run goes on alone. Gives how often.
    """
    threads, count, stalls = len(born), 0, 0
    for own in range(threads - 1, -1, -1):
        state[own, ROW], state[own, ACTION] = first[own], _BETWEEN_ROWS
        state[own, PASSED], state[own, FASTER_DEPTH], times[own, CLOCK] = born[own], -1, born[own]
        ready[count] = own
        count += 1
    while True:
        if count:
            count -= 1
            own = ready[count]
        else:
            own, best = -1, 0
            for other in range(threads):
                if state[other, STATUS] == _BLOCKED:
                    urgency = start[state[other, ROW]] + (1 << 56) * (actions[state[other, ACTION]] & _KIND < SENT)
                    if own < 0 or urgency < best:
                        own, best = other, urgency
            if own < 0:
                return stalls
            stalls += 1
            state[own, FORCED] = 1
        row, action, clock = state[own, ROW], state[own, ACTION], times[own, CLOCK]
        level, passed = state[own, DEPTH], state[own, PASSED]
        state[own, STATUS] = _READY
        while True:
            if action == _BETWEEN_ROWS:  # compute up to the next beginning or end
                more = row < first[own + 1]
                outer = opened[own, level - 1] if level else -1
                closes = level > (depth[row] if more else 0)
                until = end[outer] if closes else start[row] if more else died[own]
                work, place = max(0.0, until - passed - settings[GAP_SAVING]), column[step[outer] + 1 if level else 0]
                if state[own, FASTER_DEPTH] >= 0 or (more and not closes and hastened[row]):
                    work *= settings[STEP_SCALE]
                worked[own, place] += work
                clock += work * scale[own, place]
                passed = until
                if closes:
                    new_end[outer] = int(clock + 0.5)
                    level -= 1
                    if state[own, FASTER_DEPTH] == level:
                        state[own, FASTER_DEPTH] = -1
                    continue
                if not more:
                    state[own, STATUS] = _DONE
                    break
                new_start[row] = int(clock + 0.5)
                holds = row + 1 < first[own + 1] and depth[row + 1] > level
                if head[row] >= 0:
                    action = head[row]
                    clock += settings[TRACING] / 2
                elif nature[region[row]] == CALL and not holds:
                    clock += (end[row] - start[row]) * (head[row] != IDLE_POLLS)
                    new_end[row], passed = int(clock + 0.5), end[row]
                    row += 1
                    continue
                else:
                    if nature[region[row]] == FASTER and state[own, FASTER_DEPTH] < 0:
                        state[own, FASTER_DEPTH] = level
                    opened[own, level] = row
                    level += 1
                    row += 1
                    continue

            kind, item, blocked = actions[action] & _KIND, actions[action] >> _ITEM_SHIFT, False
            if kind == ENTER:
                number = operation[item]
                entered[item] = clock
                meeting[number, SECOND] = max(meeting[number, SECOND], min(clock, meeting[number, LATEST]))
                meeting[number, LATEST] = max(meeting[number, LATEST], clock)
                meeting[number, MISSING] -= 1
                if is_root[item]:
                    meeting[number, ROOT_ENTRY] = clock
                if is_root[item] or not meeting[number, MISSING]:
                    for part in range(bounds[number], bounds[number + 1]):
                        if state[part_thread[part], STATUS] == _BLOCKED:
                            state[part_thread[part], STATUS], ready[count] = _READY, part_thread[part]
                            count += 1
            elif kind == LEAVE:
                number, since = operation[item], -1.0
                if need[item] == ROOT:
                    since = meeting[number, ROOT_ENTRY]
                elif need[item] == OTHERS and not meeting[number, MISSING]:
                    since = meeting[number, SECOND if entered[item] == meeting[number, LATEST] else LATEST]
                blocked = need[item] != NOBODY and since < 0
                if since >= 0:
                    clock = max(clock, since + after[item])
                clock = max(clock, entered[item] + own_time[item])
            elif kind <= SEND:
                if kind == POST:
                    mail[item, POSTED] = clock
                else:
                    cost = int(mail[item, SORT])
                    lane = NEXT_SEND + int(costs[cost, CROSSES])
                    mail[item, LEFT] = max(clock, times[own, lane])
                    times[own, lane] = mail[item, LEFT] + costs[cost, GAP]
                    clock += costs[cost, ISSUE]
                waiter = int(mail[item, WAITER])
                if waiter >= 0 and state[waiter, STATUS] == _BLOCKED:
                    state[waiter, STATUS], ready[count] = _READY, waiter
                    count += 1
            else:
                cost, since = int(mail[item, SORT]), mail[item, LEFT]
                waits = costs[cost, WAITS] > 0
                blocked = since < 0 or (kind == SENT and waits and mail[item, POSTED] < 0)
                if waits and kind != PROBE:
                    since = max(since, mail[item, POSTED] - costs[cost, LEAD])
                if blocked:
                    mail[item, WAITER] = own
                elif kind == SENT:
                    clock = max(clock, since + costs[cost, SENDING])
                elif kind == PROBE:
                    seen = costs[cost, LEAD] if waits else costs[cost, ONE_WAY] - costs[cost, RECEIVING]
                    clock = max(clock, since + max(0.0, seen))
                else:
                    arrival, link = since + costs[cost, ONE_WAY], int(costs[cost, CROSSES])
                    queued = times[own, LAST_ARRIVAL + link] + costs[cost, GAP]
                    if arrival >= queued or not times[own, LAST_ARRIVAL + link]:
                        times[own, BURST + link] = arrival - costs[cost, GAP]
                    elif arrival > times[own, BURST + link]:  # else it came in before those that were taken first
                        arrival = queued
                    times[own, LAST_ARRIVAL + link] = max(times[own, LAST_ARRIVAL + link], arrival)
                    clock = max(clock + costs[cost, RECEIVING], arrival)
            if blocked and not state[own, FORCED]:
                state[own, STATUS] = _BLOCKED
                break
            state[own, FORCED] = 0
            action += 1
            if actions[action - 1] & _LAST:
                clock += settings[TRACING] / 2
                action = _BETWEEN_ROWS
                if row + 1 < first[own + 1] and depth[row + 1] > level:  # as when MPI calls the user's reduction
                    opened[own, level] = row
                    level += 1
                else:
                    new_end[row], passed = int(clock + 0.5), end[row]
                row += 1
        state[own, ROW], state[own, ACTION], times[own, CLOCK] = row, action, clock
        state[own, DEPTH], state[own, PASSED] = level, passed
