"""MPI's rules with no cleverness: every order of matches, and both ways for each send and collective that has two."""

from typing import NamedTuple


class Rank(NamedTuple):
    pc: int = 0
    w: int = 0
    posted: tuple = ()  # (channels, source, request, keeps the sender)
    outbox: tuple = ()  # (channel, receiver, the request that waits for it or None)
    entered: int = 0
    synchronises: bool = False


def can_fail(programs):
    calls = [[operation[1] for operation in program if operation[0] == "enter"] for program in programs]
    if any(other != calls[0] for other in calls):
        return True
    start = tuple(Rank() for _ in programs)
    seen, pending = {start}, [start]
    while pending:
        state = pending.pop()
        following = _following(state, programs)
        done = all(rank.pc == len(program) and not rank.outbox for rank, program in zip(state, programs, strict=True))
        if not following and not done:
            return True
        pending += [each for each in set(following) if each not in seen]
        seen.update(following)
        assert len(seen) < 500_000, "the program is too large for this search"
    return False


def _with(state, index, **changes):
    return (*state[:index], state[index]._replace(**changes), *state[index + 1 :])


def _following(state, programs):
    for index, rank in enumerate(state):
        # A rank's own step takes no match away, so it may as well come first.
        if rank.pc < len(programs[index]) and (ways := list(_steps(state, index, programs[index][rank.pc]))):
            return [_with(state, index, **{"pc": rank.pc + 1, **changes}) for changes in ways]
    ranks = range(len(state))
    return [after for sender in ranks for receiver in ranks for after in _matches(state, sender, receiver)]


def _steps(state, index, operation):
    rank = state[index]
    match operation:
        case ("send", channel, first, to, mode, request):
            for waits in {"standard": (True, False), "synchronous": (True,), "buffered": (False,)}[mode]:
                message = (channel, first + (rank.w if to == "w" else to), request if waits else None)
                yield {"outbox": (*rank.outbox, message)}
        case ("receive", *posted):
            yield {"posted": (*rank.posted, tuple(posted))}
        case ("wait", request):
            if all(each[2] != request for each in (*rank.posted, *rank.outbox)):
                yield {}
        case ("unless w",):
            yield {"pc": rank.pc + (3 if rank.w else 1)}
        case ("enter", _):
            yield from ({"entered": rank.entered + 1, "synchronises": way} for way in (True, False))
        case ("leave", (kind, root)):
            needed = range(len(state))
            if not rank.synchronises and kind != "barrier":
                needed = [root] if kind == "broadcast" else needed if index == root else []
            if all(state[other].entered >= rank.entered for other in needed):
                yield {"synchronises": False}


def _matches(state, sender, receiver):
    def fits(message, posted):
        return message[1] == receiver and message[0] in posted[0] and posted[1] in (None, sender)

    outbox, receives = state[sender].outbox, state[receiver].posted
    for m, message in enumerate(outbox):
        for p, posted in enumerate(receives):
            overtakes = any(fits(other, posted) for other in outbox[:m]) or any(fits(message, r) for r in receives[:p])
            if fits(message, posted) and not overtakes:
                after = _with(state, sender, outbox=outbox[:m] + outbox[m + 1 :])
                w = sender - 1 if posted[3] else state[receiver].w
                yield _with(after, receiver, posted=receives[:p] + receives[p + 1 :], w=w)
