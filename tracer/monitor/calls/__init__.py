"""The table of wrapped MPI calls. The wrappers are made from it, and the reader takes names and states from it."""

from tracer.monitor.calls import collectives, communicators, files, one_sided, point_to_point, requests
from tracer.monitor.calls.call import Call

__all__ = ["CALLS", "Call"]

CALLS: tuple[Call, ...] = tuple(
    call for part in (point_to_point, requests, collectives, communicators, one_sided, files) for call in part.CALLS
)
