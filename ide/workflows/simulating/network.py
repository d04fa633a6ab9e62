"""A machine model, as the simulator asks for it."""

from collections.abc import Sequence
from functools import lru_cache

from codegen.simulator import Passage
from viz.analysis.machines.costs import algorithm_of, collective_time, message_costs
from viz.analysis.machines.model import Machine

_REMEMBERED = 1 << 16


class ModelNetwork:
    """Ranks fill one node after another."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._per_node = machine, machine.ranks_per_node or 1 << 62
        self._passage = lru_cache(_REMEMBERED)(self._work_out_passage)
        self._lasts = lru_cache(_REMEMBERED)(self._work_out_collective)

    def node_of(self, rank: int) -> int:
        return rank // self._per_node

    def message(self, sender: int, receiver: int, size: int, synchronous: bool) -> Passage:
        return self._passage(sender // self._per_node != receiver // self._per_node, size, synchronous)

    def collective(self, call: str, members: Sequence[int], block: int) -> float:
        return self._lasts(self.node_of(members[0]) != self.node_of(members[-1]), call, len(members), block)

    def _work_out_passage(self, crosses_nodes: bool, size: int, synchronous: bool) -> Passage:
        costs = message_costs(self._machine.link(crosses_nodes), size, synchronous)
        return Passage(*(getattr(costs, name).item() for name in Passage._fields))

    def _work_out_collective(self, crosses_nodes: bool, call: str, ranks: int, block: int) -> float:
        return float(collective_time(self._machine.link(crosses_nodes), algorithm_of(call), ranks, block))
