"""Each rank's share of an array: the counts and offsets of MPI's v collectives."""

from collections.abc import Callable, Sequence

from codegen.expressions import build
from codegen.expressions.formats import formatted
from codegen.expressions.memory import element_count
from codegen.expressions.tree import Data, Expr, Symbol
from codegen.expressions.types import MAX_RANKS, Scalar
from codegen.meaning.program import Assign, For, Require, Shares, Statement
from codegen.meaning.report import in_field
from codegen.meaning.site import Site
from codegen.meaning.storing import require_size
from codegen.meaning.teams import Meeting
from groundwork.errors import UserError

Share = Callable[[Expr], Expr]  # from a rank's index to its number of rows


def written_share(site: Site, key: str) -> Share | None:
    """What `counts` or `into_counts` says."""
    if not site.text(key):
        return None

    def share(index: Expr) -> Expr:
        with in_field(key):
            operand = site.scope.binding("r", index).operand(site.text(key))
            if isinstance(operand, Data):
                if len(operand.shape) > 1:
                    raise UserError("Counts are one number for each rank.", "Use an array of one dimension.")
                operand = build.read(build.subscripted(operand, [index] if operand.shape else []))
            return build.as_whole(operand, "A count")

    return share


def counts_array(site: Site, key: str) -> Data | None:
    with in_field(key):
        operand = site.scope.binding("r", build.ZERO).operand(site.text(key)) if site.text(key) else None
    return operand if isinstance(operand, Data) and operand.shape else None


class ShareTable:
    """The steps that fill one pair of count and offset arrays."""

    def __init__(self, meeting: Meeting, prefix: str = "") -> None:
        self._meeting = meeting
        temporary = meeting.site.scope.home.temporary
        self.shares = Shares(
            *(temporary(prefix + name, Scalar.INT, 1, meeting.count) for name in ("counts", "offsets"))
        )
        self._total = Data(temporary(f"{prefix}covered", Scalar.LONG))

    @property
    def total(self) -> Expr:
        return build.read(self._total)

    def count(self, index: Expr) -> Expr:
        return build.read(Data(self.shares.counts, (index,)))

    def offset(self, index: Expr) -> Expr:
        return build.read(Data(self.shares.offsets, (index,)))

    def fill(self, share: Share | None, width: Expr = build.ONE, key: str = "counts") -> list[Statement]:
        """Without a share, the counts are there already and only the offsets are added."""
        index = Symbol("r", "temporary", Scalar.INT, bounds=(0, MAX_RANKS))
        r = build.read(index)
        before: list[Statement] = []
        body: list[Statement] = []
        if share:
            if array := counts_array(self._meeting.site, key):
                before += require_size(self._meeting.count, "<=", array.shape[0], f"more ranks than {key}")
            count = build.times(share(r), width)
            body.append(Assign(Data(self.shares.counts, (r,)), count))
            if array:
                problem = ("the count of rank ", formatted(r), " is negative")
                body.append(Require(build.operate(">=", self.count(r), build.ZERO), problem))
        body.append(Assign(Data(self.shares.offsets, (r,)), self.total))
        body.append(Assign(self._total, build.operate("+", self.total, self.count(r))))
        return [
            *before,
            Assign(self._total, build.ZERO),
            For(index, build.ZERO, self._meeting.count, build.ONE, tuple(body)),
        ]


def holds(data: Data, elements: Expr) -> list[Statement]:
    return require_size(
        elements, "<=", element_count(data), f"the ranks' shares are more than {data.symbol.name} holds"
    )


def rows_in(elements: Expr, row: Sequence[Expr]) -> Expr:
    """How many rows of that shape the elements fill."""
    width = build.product(row)
    if width == build.ONE:
        return elements
    return build.operate("//", elements, width if width.bounds[0] > 0 else build.operate("max", width, build.ONE))


def last_axes(data: Data, number: int, other: Data) -> tuple[Expr, ...]:
    """The shape of one row of `other`, taken from the data that is copied into it."""
    if number > len(data.shape):
        message = f"'{other.symbol.name}' has too many dimensions to take its size from '{data.symbol.name}'."
        raise UserError(message, "Declare it with a fixed size.")
    return data.shape[len(data.shape) - number :]
