"""The Trace on disk: a folder with one Parquet file for each table, and trace.json."""

import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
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
from tracer.trace import EventClass, Threads, Trace

FORMAT = 1
MOST_ROWS = 200_000_000

_INDEX = "trace.json"
_BATCH = 1 << 17  # rows
_READERS = 4
_SEARCHED = {"thread"}  # numpy would copy a repeated number for every binary search
_TABLES: dict[str, type[Table]] = {
    name: kind for name, kind in get_type_hints(Trace).items() if isinstance(kind, type) and issubclass(kind, Table)
}
# A column that is stored as its distance from an earlier one, which packs far better: (stored name, that one).
_DISTANCES = {"end": ("duration", "start"), "receive_time": ("flight_time", "send_time")}
_RISING = {"start", "time", "send_time", "send", "receive", "call", "operation", "send_done", "post", "probe", "done"}

_WHY_NO_TRACE = {
    "unfinished": (
        "it has not finished, or was not collected",
        "Wait for it, or fetch it with 'rankloom jobs collect'.",
    ),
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
    paradigm: Literal["mpi", "bsp", "tasks"] = "mpi"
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
    index = _read_index(run)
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


def stored_duration(run: RunFolder) -> int:
    """The trace's duration, without reading its events."""
    threads = _read_table(Threads, run.trace / "threads.parquet", _read_index(run).rows.get("threads", 0))
    assert isinstance(threads, Threads)
    return int(threads.end.max(initial=0))


def _read_index(run: RunFolder) -> _Index:
    try:
        return _Index.model_validate(read_versioned_json(run.trace / _INDEX, FORMAT, "trace"))
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(run.trace / _INDEX, f"'{first['loc'][0]}' is wrong ({first['msg']})") from None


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
    try:
        with path.open("rb") as file:
            metadata = pq.ParquetFile(file).metadata
        if metadata.num_rows != rows:
            raise _damaged(path, f"it has {metadata.num_rows:,} rows, and {_INDEX} expects {rows:,}")
        wanted, present = {}, metadata.schema.to_arrow_schema().names
        for spec in fields(kind):
            stored = _DISTANCES.get(spec.name, (spec.name, ""))[0]
            if stored in present:
                wanted[spec.name] = stored, np.dtype(spec.metadata["dtype"])
            elif spec.metadata["default"] is None:
                raise _damaged(path, f"it lacks the column '{stored}'")
        with ThreadPoolExecutor(_READERS if rows > _BATCH else 1) as readers:
            read = readers.map(lambda column: _read_column(path, rows, *column), wanted.values())
            columns = dict(zip(wanted, read, strict=True))
        for name in columns.keys() & _DISTANCES.keys():
            values = columns[name]
            columns[name] = np.add(values, columns[_DISTANCES[name][1]], out=values if values.flags.writeable else None)
    except MemoryError:
        message = "There is not enough memory to open this trace."
        raise UserError(message, "Close other programs, or trace a shorter run.", Place(str(path))) from None
    except (pa.ArrowException, OSError, ValueError):
        raise _damaged(path, "this file is not readable Parquet") from None
    if not columns:
        raise _damaged(path, "it has none of its columns")
    return kind.of(**columns)


def _read_column(path: Path, rows: int, name: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A long column that holds one number throughout, as many do, takes no memory."""
    wanted = pa.string() if dtype.hasobject else pa.from_numpy_dtype(dtype)
    column, filled = np.empty(rows, dtype), 0
    constant = rows > _BATCH and not dtype.hasobject and name not in _SEARCHED
    with path.open("rb") as file:
        parquet = pq.ParquetFile(file, page_checksum_verification=True)
        for batch in parquet.iter_batches(_BATCH, columns=[name], use_threads=False):
            if batch.column(0).null_count:
                break
            try:
                values = batch.column(0).cast(wanted).to_numpy(zero_copy_only=False)
            except pa.ArrowException:
                raise _damaged(path, f"the column '{name}' does not hold values of type {wanted}") from None
            if not filled:
                column[:1] = values[:1]
            if constant and (values != column[0]).any():
                column[:filled], constant = column[0], False
            if not constant:
                column[filled : filled + len(values)] = values
            filled += len(values)
    if filled != rows:
        raise _damaged(path, f"the column '{name}' has gaps")
    return np.broadcast_to(column[:1].copy(), rows) if constant else column
