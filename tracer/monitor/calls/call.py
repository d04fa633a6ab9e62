"""A row of the table of calls."""

import re
from binascii import crc_hqx
from dataclasses import dataclass, replace

from tracer.trace import EventClass, State

REQUEST, STATUS = ", MPI_Request *request", ", MPI_Status *status"
OWN_STATUS = "status = rl_status(&call, status);"
DATA = "rl_data_of(count, type)"


@dataclass(frozen=True)
class Call:
    """In `parameters`, COUNT and OFFSET stand for int, or for the wider types of the call's large (_c) variant."""

    name: str
    state: State
    event_class: EventClass | None  # None for a call that every run records
    parameters: str
    before: str = ""  # C, ahead of the real call
    after: str = ""  # C, if the real call took place
    cleanup: str = ""  # C, whether it did or not
    always: str = ""  # C, first of all, also where the call is not recorded
    found: str = ""  # of a poll: the C condition that it found something; `after` runs only then
    is_later: bool = False  # another call ends what it begins
    is_recorded: bool = True
    strict: str = ""  # the call that MPI gets in its place in a strict run
    since: int = 3  # the MPI_VERSION that brought it

    @property
    def code(self) -> int:
        """What stands for the call in raw records. It comes from the name, so the table's order is free."""
        return crc_hqx(self.name.encode(), 0)

    @property
    def arguments(self) -> list[str]:
        return re.findall(r"(\w+)(?:,|$)", self.parameters)

    @property
    def has_large_variant(self) -> bool:
        return "COUNT" in self.parameters or "OFFSET" in self.parameters

    def nonblocking(self, name: str = "") -> "Call":
        """Its twin that gives a request: MPI_Isend for MPI_Send."""
        return replace(
            self,
            name=name or f"MPI_I{self.name[4:].lower()}",
            parameters=self.parameters.removesuffix(STATUS) + REQUEST,
            before=self.before.replace(OWN_STATUS, ""),
            after="rl_requested(&call, request);",
            is_later=True,
            strict=self.strict and f"MPI_I{self.strict[4:].lower()}",
        )
