"""One colour for each kind of state, everywhere. They are Okabe and Ito's, which colour-blind readers tell apart."""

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
}
