"""Which of a Paje trace's containers are ranks and threads."""

import re

import numpy as np

from tracer.formats.paje.records import Container
from tracer.table import Ints
from tracer.trace import NONE

_RANK = re.compile(r"(?:MPI[-_ ]?)?(?:rank|P#)[-_ ]?(\d{1,7})(?:\b|_).*", re.IGNORECASE)
_HOST = re.compile(r"host|node|machine", re.IGNORECASE)


class Lanes:
    """A lane is a container with one type of state. It becomes a thread.

    Its rank is the number in the name of its container or of one around it, if all lanes have such a name. Else each
    outermost container that has a lane is a rank.
    """

    def __init__(self, containers: list[Container], types: list[str], owners: list[int]) -> None:
        """`owners` has the container of each lane."""
        numbers, outermost, hosts, is_owner = [NONE], [0 if 0 in owners else NONE], [""], set(owners)
        for own, container in enumerate(containers[1:], 1):  # each comes after its parent
            found, parent = _RANK.fullmatch(container.name), container.parent
            numbers.append(numbers[parent] if numbers[parent] != NONE or not found else int(found[1]))
            outermost.append(outermost[parent] if outermost[parent] > 0 or own not in is_owner else own)
            hosts.append(container.name if _HOST.fullmatch(types[container.type]) else hosts[parent])
        self.ranks: Ints = np.array([numbers[owner] for owner in owners], np.int64)
        self.processes: dict[int, str] = {}
        if (self.ranks == NONE).any():
            tops, self.ranks = np.unique([outermost[owner] for owner in owners], return_inverse=True)
            self.processes = {rank: containers[top].name for rank, top in enumerate(tops.tolist())}
        self.hosts = {rank: hosts[owner] for rank, owner in zip(self.ranks.tolist(), owners, strict=True)}

        self.own = np.full(len(containers), NONE, np.int32)  # each container's first lane
        self.own[owners[::-1]] = np.arange(len(owners))[::-1]
        self.nearest = self.own.copy()  # or else the first of one within it, or else the very first
        for own in range(len(containers) - 1, 0, -1):
            if self.nearest[own] != NONE and self.own[parent := containers[own].parent] == NONE:
                self.nearest[parent] = self.nearest[own]
        self.nearest = np.maximum(self.nearest, 0)
