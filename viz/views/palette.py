"""One colour for each kind of state, everywhere. They are Okabe and Ito's, which colour-blind readers tell apart."""

from dataclasses import dataclass

from tracer.trace import State

STATE_COLOURS = {
    State.COMPUTE: "#009e73",
    State.SEND: "#56b4e9",
    State.RECEIVE: "#e69f00",
    State.WAIT: "#d55e00",
    State.COLLECTIVE: "#cc79a7",
    State.ONE_SIDED: "#0072b2",
    State.IO: "#f0e442",
    State.MANAGEMENT: "#8c939d",
    State.IDLE: "#c9d6d0",
}

PATH_COLOUR = "#8250df"  # of the critical path
EVIDENCE_COLOUR = "#1f6feb"  # for a finding that is no error

STATE_NAMES = {
    State.COMPUTE: "Compute",
    State.SEND: "Send",
    State.RECEIVE: "Receive",
    State.WAIT: "Wait",
    State.COLLECTIVE: "Collective",
    State.ONE_SIDED: "One-sided",
    State.IO: "File I/O",
    State.MANAGEMENT: "Other MPI",
    State.IDLE: "Idle",
}


@dataclass(frozen=True)
class Theme:
    """The colours around the states. Pictures use these defaults; panes take theirs from the application."""

    paper: str = "#ffffff"
    ink: str = "#1c2128"

    def tint(self, strength: float) -> str:
        """A colour between the paper (0) and the ink (1)."""
        return mix(self.paper, self.ink, strength)


def mix(first: str, second: str, share_of_second: float) -> str:
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share_of_second) for a, b in pairs).hex()


def label_colour(state: State) -> str:
    """What reads best on a bar of this state."""
    return "#ffffff" if state is State.ONE_SIDED else "#06090c"
