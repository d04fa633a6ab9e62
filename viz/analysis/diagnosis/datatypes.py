"""Whether two datatypes hold the same kinds of number in the same order."""

import re
from itertools import cycle, islice

from tracer.trace import Datatypes

# Types of one family and size are the same to every MPI, whatever their names.
_FAMILIES = (
    ("raw", "BYTE|PACKED"),
    ("complex", "COMPLEX"),
    ("real", "FLOAT|DOUBLE|REAL"),
    ("truth", "BOOL|LOGICAL"),
    ("whole", "CHAR|SHORT|INT|LONG|UNSIGNED|AINT|OFFSET|COUNT"),
)
_IS_PAIR = re.compile(r"MPI_(2.*|(FLOAT|DOUBLE|LONG|SHORT|LONG_DOUBLE)_INT)")
_MOST_COMPARED = 4096


def types_differ(types: Datatypes, sent: int, received: int, size: int) -> bool:
    """For a message of `size` bytes. False wherever that cannot be told."""
    ours, theirs = _families(types.name[sent]), _families(types.name[received])
    if not ours or not theirs or not size:
        return False
    if len(ours) == len(theirs) == 1:
        return ours != theirs or bool(types.size[sent] != types.size[received])
    count = min(_MOST_COMPARED, size // int(types.size[sent]) * len(ours))
    return list(islice(cycle(ours), count)) != list(islice(cycle(theirs), count))


def _families(name: str) -> list[str]:
    """One for each basic element; none if any is of no known family."""
    families = []
    for run in name.split(", "):
        length, _, basic = run.rpartition(" ")
        family = next((family for family, names in _FAMILIES if re.search(names, basic)), "raw")
        if family == "raw" or _IS_PAIR.fullmatch(basic) or not re.fullmatch(r"[0-9]{0,9}", length):
            return []
        families += [family] * min(int(length or 1), _MOST_COMPARED)
    return families


def amount(types: Datatypes, datatype: int, size: int) -> str:
    """'3 MPI_INT', or '12 bytes' where the type is not known."""
    name = types.name[datatype] if datatype >= 0 else ""
    if not name or size % types.size[datatype]:
        return f"{size:,} byte{'s' * (size != 1)}"
    return f"{size // int(types.size[datatype]):,} {f'of ({name})' if ',' in name else name}"
