"""Which MPI datatypes and operations stand for the language's, and when a derived one can be made."""

from codegen.expressions.memory import footprint
from codegen.expressions.tree import Data, is_invariant, is_polynomial
from codegen.expressions.types import Element, Record, Scalar

# Without their prefix, MPI_ or MPI.
BASIC = {
    Scalar.CHAR: "UNSIGNED_CHAR",
    Scalar.INT: "INT",
    Scalar.LONG: "LONG",
    Scalar.FLOAT: "FLOAT",
    Scalar.DOUBLE: "DOUBLE",
}
SEND_CALLS = {"standard": "send", "synchronous": "ssend", "buffered": "bsend"}
REDUCING_CALLS = {"reduce": "Reduce", "allreduce": "Allreduce", "scan": "Scan", "exscan": "Exscan"}


def operation(op: str) -> str:
    return {"and": "LAND", "or": "LOR"}.get(op, op.upper())


def located_pair(record: Element, python: bool = False) -> str:
    """The datatype that minloc and maxloc take."""
    assert isinstance(record, Record)
    if (value := record.fields[0].element) is Scalar.INT:
        return "TWOINT" if python else "2INT"
    return f"{str(value).upper()}_INT"


def send_call(mode: str, nonblocking: bool) -> str:
    return (("i" if nonblocking else "") + SEND_CALLS[mode]).capitalize()


def is_made_once(data: Data) -> bool:
    """Whether a strided slice keeps its form, and computing that form early can do no harm."""
    shape = footprint(data)
    sizes = [shape.block, *(size for repeat in shape.repeats for size in repeat)]
    return all(is_invariant(size) and is_polynomial(size) for size in sizes)


def strided_name(data: Data) -> str:
    block = footprint(data).block
    return "column_type" if block.bounds == (1, 1) and len(data.extents) == 2 else "slice_type"
