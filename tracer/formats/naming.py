"""From the names that other tools give to calls and functions, to regions and their states."""

import re

from tracer.monitor.calls import CALLS
from tracer.trace import Regions, Role, SendMode, State

LONGEST_NAME = 500

_KNOWN = {call.name.lower(): (call.name, call.state) for call in CALLS}
_MPI = re.compile(r"p?mpi_([a-z][a-z0-9_]*?)(?:_f08(?:ts)?|_c)?_*(?:\(.*\))?", re.IGNORECASE)
_FAMILIES = {"file_": State.IO, "win_": State.ONE_SIDED}
_GUESSES = (
    (re.compile(r"idle|sleep|wait|blocked", re.IGNORECASE), State.WAIT),
    (re.compile(r"send(ing)?\b", re.IGNORECASE), State.SEND),
    (re.compile(r"(recv|receive|receiving)\b", re.IGNORECASE), State.RECEIVE),
)
_MODES = {"ssend": SendMode.SYNCHRONOUS, "bsend": SendMode.BUFFERED, "rsend": SendMode.READY}


def printable(text: str) -> str:
    """On one line, of bounded length, and without the half characters that a file's name may have."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_NAME]).strip()


def mpi_call(name: str) -> tuple[str, State] | None:
    """The standard's spelling and the state of an MPI call, however it is written: PMPI_Send, mpi_send_, MPI_SEND()."""
    if not (found := _MPI.fullmatch(name)):
        return None
    rest = found[1].lower()
    state = next((state for start, state in _FAMILIES.items() if rest.startswith(start)), State.MANAGEMENT)
    return _KNOWN.get(f"mpi_{rest}", (f"MPI_{rest.capitalize()}", state))


def known_call(name: str) -> str | None:
    """The MPI call that a bare word such as BARRIER stands for."""
    known = _KNOWN.get(f"mpi_{name.lower()}")
    return known[0] if known else None


def guessed_state(name: str) -> State | None:
    """For a trace that has no MPI calls, and so only its names to tell computing from waiting."""
    return next((state for pattern, state in _GUESSES if pattern.match(name)), None)


def send_mode(name: str) -> SendMode:
    return _MODES.get(name.lower().removeprefix("mpi_").removeprefix("i"), SendMode.STANDARD)


class RegionNames:
    """Numbers the regions of a trace as a reader meets them."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, State, Role], int] = {}

    def number(self, name: str, state: State | None = None, role: Role | None = None) -> int:
        """An MPI call gets its own state. Anything else is the user's region of computing, unless a state is given."""
        name = printable(name) or "unnamed"
        if role in (None, Role.CALL) and (call := mpi_call(name)):
            name, state = call
        state = State.COMPUTE if state is None else state
        if role is None:
            role = Role.USER if state is State.COMPUTE else Role.CALL
        return self._numbers.setdefault((name, state, role), len(self._numbers))

    def exported(self, name: str, kind: str) -> int:
        """`kind` is the role and state as our exports give them: "call,send". A step has lost its drawing."""
        role, _, state = kind.upper().partition(",")
        return self.number(
            name, State.__members__.get(state), Role.USER if role == "STEP" else Role.__members__.get(role)
        )

    def mark(self, name: str) -> int:
        return self.number(name, role=Role.MARK)

    def table(self) -> Regions:
        names, states, roles = zip(*self._numbers, strict=True) if self._numbers else ((), (), ())
        return Regions.of(name=names, state=states, role=roles)
