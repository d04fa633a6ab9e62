"""A table as a dataclass of numpy columns of one length."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Texts = NDArray[np.object_]


def column(dtype: DTypeLike, default: object = None) -> Any:
    """Declare a column. One with a default may be left out, also by files stored before it existed."""
    return field(metadata={"dtype": object if dtype is str else dtype, "default": default})


@dataclass(frozen=True, eq=False)
class Table:
    @classmethod
    def of(cls, **given: ArrayLike) -> Self:
        """The table with these columns, each in its own type. With none it is empty."""
        length = len(np.asarray(next(iter(given.values())))) if given else 0
        columns = {}
        for spec in fields(cls):
            dtype, default = spec.metadata["dtype"], spec.metadata["default"]
            if spec.name in given:
                columns[spec.name] = np.asarray(given.pop(spec.name), dtype)
            elif default is None and length:
                raise ValueError(f"{cls.__name__} lacks the column '{spec.name}'")
            else:
                columns[spec.name] = np.broadcast_to(np.asarray(0 if default is None else default, dtype), length)
        if given or any(values.shape != (length,) for values in columns.values()):
            raise ValueError(f"{cls.__name__} has unknown columns, or columns of different lengths")
        return cls(**columns)

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))


AnyTable = TypeVar("AnyTable", bound=Table)


def joined(kind: type[AnyTable], tables: Sequence[AnyTable]) -> AnyTable:
    """The rows of all these tables, one after another."""
    if len(tables) == 1:
        return tables[0]
    names = [spec.name for spec in fields(kind)] if tables else []
    return kind.of(**{name: np.concatenate([getattr(table, name) for table in tables]) for name in names})


def selected(table: AnyTable, rows: Ints | NDArray[np.bool_] | slice) -> AnyTable:
    return type(table)(**{spec.name: getattr(table, spec.name)[rows] for spec in fields(table)})
