"""Common shapes of parallel programs, which drop into a drawing as ordinary steps."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from codegen.edits.clipboard import Pasted
from codegen.edits.processes import Point
from codegen.edits.slots import Slot
from codegen.model.drawing import Drawing
from codegen.patterns.dropping import drop
from codegen.storage.files import SUFFIX, load_drawing


@dataclass(frozen=True)
class Pattern:
    name: str  # also that of its drawing in this folder
    title: str
    description: str

    def insert(self, drawing: Drawing, slot: Slot | None = None, position: Point | None = None) -> Pasted:
        """Without a slot, the steps go to the end of the process that takes the rest of the ranks.

        Processes that the drawing lacks are made, the first of them at `position`.
        """
        return drop(drawing, _template(self.name), slot, position)


PATTERNS = (
    Pattern("ring", "Ring", "Each rank passes a value to the next, until all have seen all."),
    Pattern("farm", "Farm", "A master hands out rows, and whichever worker returns one gets the next."),
    Pattern("pipeline", "Pipeline", "Items pass from rank to rank, and each rank works on them in turn."),
    Pattern("halo-1d", "Halo in 1-D", "Each rank has a block of a line, and trades its ends with its neighbours."),
    Pattern("halo-2d", "Halo in 2-D", "Tiles of a plate trade their edges and relax, until little changes."),
    Pattern("scatter-gather", "Scatter, compute, gather", "Deal an array in blocks, work on them, and collect them."),
    Pattern("tiles", "Tiles of a matrix", "Deal a matrix to a grid in tiles, work on them, and collect them."),
    Pattern("tree", "Tree", "Pairs of ranks combine their values, until the first rank has the result."),
    Pattern("butterfly", "Butterfly", "Partners at doubling distances trade values, until all have the result."),
)


@cache
def _template(name: str) -> Drawing:
    return load_drawing(Path(__file__).with_name(name + SUFFIX)).drawing
