"""The Trace on disk: a folder with one Parquet file for each table, and trace.json."""

import shutil
import uuid
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, get_type_hints

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from groundwork.errors import UserError
from groundwork.files import read_versioned_json, write_versioned_json
from groundwork.findings import Place
from tracer.consistency import Inconsistent, check_trace
from tracer.runs import RunFolder
from tracer.table import Table
from tracer.trace import EventClass, Trace

FORMAT = 1
MOST_ROWS = 200_000_000

_INDEX = "trace.json"
_TABLES: dict[str, type[Table]] = {
    name: kind for name, kind in get_type_hints(Trace).items() if isinstance(kind, type) and issubclass(kind, Table)
}
# A column that is stored as its distance from an earlier one, which packs far better: (stored name, that one).
_DISTANCES = {"end": ("duration", "start"), "receive_time": ("flight_time", "send_time")}
_RISING = {"start", "time", "send_time", "send", "receive", "call", "operation", "send_done", "post", "probe", "done"}

_WHY_NO_TRACE = {
    "unfinished": ("it has not finished, or was not collected", "Wait for it to end, or run it again."),
    "not_started": ("its program was never started", "Mend the cause, and run it again."),
    "build_failed": ("its program did not compile", "Mend the errors in build.log, and run it again."),
    "succeeded": (
        "nothing was recorded",
        "Run it with tracing on. The program must call MPI_Init, and link to MPI dynamically.",
    ),
}
_ENDED_EARLY = ("its program ended before anything was recorded", "See stderr.txt in the run's folder.")


class _Index(BaseModel):
    origin: Literal["measured", "imported", "simulated"]
    complete: bool
    notes: tuple[str, ...]
    classes: tuple[EventClass, ...] = tuple(EventClass)
    clock_error: int | None = Field(None, ge=0)
    overhead: float | None = Field(None, ge=0, le=1)
    rows: dict[str, int]  # a table without rows has no file


def save_trace(trace: Trace, folder: Path) -> None:
    """Store the trace in this run folder. An earlier one stays until the new one is whole."""
    target = RunFolder(folder).trace
    fresh, earlier = (folder / f".{uuid.uuid4().hex}.tmp" for _ in range(2))
    rows = {name: len(getattr(trace, name)) for name in _TABLES}
    index = _Index(**{name: getattr(trace, name) for name in _Index.model_fields if name != "rows"}, rows=rows)
    try:
        fresh.mkdir(parents=True)
        for name in filter(rows.get, rows):
            _write_table(getattr(trace, name), fresh / f"{name}.parquet")
        write_versioned_json(fresh / _INDEX, FORMAT, index.model_dump(mode="json"))
        if target.exists():
            target.rename(earlier)
        fresh.rename(target)
        shutil.rmtree(earlier, ignore_errors=True)
    except OSError as error:
        message = f"The trace cannot be written: {error.strerror or error}."
        raise UserError(message, "Choose another place, or make room there.", Place(str(folder))) from None
    finally:
        shutil.rmtree(fresh, ignore_errors=True)


def load_trace(path: Path) -> Trace:
    """The trace of a run, named by its folder or its run.json. What it returns has passed `check_trace`."""
    try:
        run = RunFolder(path.parent if path.name == "run.json" and path.is_file() else path)
        if not run.trace.is_dir():
            raise _no_trace(run)
    except OSError as error:
        raise UserError(f"The run cannot be read: {error.strerror}.", "Check its name.", Place(str(path))) from None
    try:
        index = _Index.model_validate(read_versioned_json(run.trace / _INDEX, FORMAT, "trace"))
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(run.trace / _INDEX, f"'{first['loc'][0]}' is wrong ({first['msg']})") from None
    tables: dict[str, Any] = {
        name: _read_table(kind, run.trace / f"{name}.parquet", index.rows.get(name, 0))
        for name, kind in _TABLES.items()
    }
    trace = Trace(**tables, **index.model_dump(exclude={"rows"}))
    try:
        check_trace(trace)
    except Inconsistent as error:
        raise _damaged(run.trace / f"{error.table}.parquet", error.fault) from None
    return trace


def _no_trace(run: RunFolder) -> UserError:
    where = Place(str(run.path))
    if not run.path.exists():
        return UserError("There is no such run.", "Check its name and folder.", where)
    why, advice = _WHY_NO_TRACE.get(run.read_manifest().status, _ENDED_EARLY)
    return UserError(f"This run has no trace: {why}.", advice, where, kind="no_trace")


def _damaged(file: Path, fault: str) -> UserError:
    advice = "Copy the run folder again, or repeat the run."
    return UserError(f"This trace is damaged: {fault}.", advice, Place(str(file)))


def _write_table(table: Table, path: Path) -> None:
    columns: dict[str, Any] = {}
    encodings: dict[str, Any] = {}
    for spec in fields(table):
        name, values = spec.name, getattr(table, spec.name)
        if name in _DISTANCES:
            name, base = _DISTANCES[name]
            values = values - getattr(table, base)
            encodings[name] = "BYTE_STREAM_SPLIT"
        elif name in _RISING:
            encodings[name] = "DELTA_BINARY_PACKED"
        columns[name] = pa.array(values)
    with path.open("wb") as file:
        pq.write_table(
            pa.table(columns),
            file,
            compression="zstd",
            use_dictionary=[name for name in columns if name not in encodings],  # type: ignore[arg-type]
            column_encoding=encodings,
            write_page_checksum=True,
        )


def _read_table(kind: type[Table], path: Path, rows: int) -> Table:
    if not rows:
        return kind.of()
    if rows > MOST_ROWS:
        message = f"This table has {rows:,} rows, and Rankloom opens up to {MOST_ROWS:,}."
        raise UserError(message, "Trace a shorter run.", Place(str(path)))
    if not path.is_file():
        raise _damaged(path, "this file is missing")
    columns: dict[str, NDArray[Any]] = {}
    try:
        with path.open("rb") as file:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            if parquet.metadata.num_rows != rows:
                raise _damaged(path, f"it has {parquet.metadata.num_rows:,} rows, and {_INDEX} expects {rows:,}")
            for spec in fields(kind):
                stored, base = _DISTANCES.get(spec.name, (spec.name, ""))
                if stored in parquet.schema_arrow.names:
                    values = _read_column(parquet, stored, np.dtype(spec.metadata["dtype"]), path)
                    columns[spec.name] = values + columns[base] if base else values
                elif spec.metadata["default"] is None:
                    raise _damaged(path, f"it lacks the column '{stored}'")
    except MemoryError:
        message = "There is not enough memory to open this trace."
        raise UserError(message, "Close other programs, or trace a shorter run.", Place(str(path))) from None
    except (pa.ArrowException, OSError, ValueError):
        raise _damaged(path, "this file is not readable Parquet") from None
    if not columns:
        raise _damaged(path, "it has none of its columns")
    return kind.of(**columns)


def _read_column(parquet: pq.ParquetFile, name: str, dtype: np.dtype[Any], path: Path) -> NDArray[Any]:
    values = parquet.read([name], use_threads=False).column(0)
    wanted = pa.string() if dtype.hasobject else pa.from_numpy_dtype(dtype)
    if values.null_count or len(values) != parquet.metadata.num_rows:
        raise _damaged(path, f"the column '{name}' has gaps")
    try:
        return np.asarray(values.cast(wanted).to_numpy())
    except pa.ArrowException:
        raise _damaged(path, f"the column '{name}' does not hold values of type {wanted}") from None
