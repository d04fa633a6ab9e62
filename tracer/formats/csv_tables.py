"""A trace as a folder of CSV files, one for each table that has rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from enum import IntEnum
from pathlib import Path

import numpy as np

from groundwork.progress import Progress
from groundwork.words import inert_text
from tracer.formats.destination import replacing_folder
from tracer.formats.writing import (
    Batches,
    Text,
    concatenated,
    decimal,
    digits,
    either,
    encoded,
    picked,
    storable,
    thread_numbers,
    words,
)
from tracer.table import Ints, Table
from tracer.trace import ANY, NONE, Messages, Operation, Reduction, Role, SendMode, State, Trace

# A column's name means the same in every table.
_TIMES = {"start", "end", "time", "send_time", "receive_time", "queued"}
_CHOICES: dict[str, type[IntEnum]] = {
    "state": State,
    "role": Role,
    "mode": SendMode,
    "reduction": Reduction,
    "kind": Operation,
}
_NUMBERED = {"ranks": "rank", "intervals": "interval"}  # other tables refer to their rows
_SPELLED_OUT = {"sites", "datatypes", "counters"}  # wherever they are used

Column = tuple[str, Callable[[slice], Text]]


def write_csv_tables(trace: Trace, path: Path, progress: Progress) -> None:
    named = ((spec.name, getattr(trace, spec.name)) for spec in fields(trace) if spec.name not in _SPELLED_OUT)
    tables = {name: table for name, table in named if isinstance(table, Table) and len(table)}
    batches = Batches(sum(map(len, tables.values())), progress)
    with replacing_folder(path) as folder:
        for name, table in tables.items():
            titles, columns = zip(*_columns(trace, name, table), strict=True)
            with (folder / f"{name}.csv").open("wb") as file:
                file.write(f"{','.join(titles)}\r\n".encode())
                for rows in batches.of(len(table)):
                    cells = concatenated(*(column(rows) for column in columns), between=",")
                    file.write(encoded(concatenated(cells, "\r\n")))
        facts = [
            *("key,value", "exporter,Rankloom", f"origin,{trace.origin}"),
            f"complete,{'yes' if trace.complete else 'no'}",
            f"duration (s),{decimal([trace.duration], 9)[0]}",
            *(f"table,{name}.csv" for name in tables),
            *(f"note,{_cell(note)}" for note in trace.notes),
        ]
        (folder / "trace.csv").write_bytes("".join(f"{fact}\r\n" for fact in facts).encode())


def _cell(text: str) -> str:
    text = inert_text(storable(text))
    # Where the comma is a decimal sign, spreadsheets split at semicolons.
    return '"' + text.replace('"', '""') + '"' if any(sign in text for sign in ',;\t"\r\n') else text


def _named(title: str, names: Iterable[str], values: Ints) -> Column:
    cells = words([_cell(name) for name in names])
    return title, lambda rows: picked(cells, values[rows])


def _seconds(name: str, values: Ints) -> Column:
    return f"{name} (s)", lambda rows: either(values[rows] >= 0, decimal(np.maximum(values[rows], 0), 9))


def _number(name: str, values: Ints) -> Column:
    if values.dtype.kind == "f" or values.min() >= 0:
        return name, lambda rows: digits(values[rows])
    return name, lambda rows: either(values[rows] >= 0, digits(values[rows]), either(values[rows] == ANY, "any"))


def _columns(trace: Trace, name: str, table: Table) -> Iterator[Column]:
    if name in _NUMBERED:
        yield _number(_NUMBERED[name], np.arange(len(table)))
    for spec in fields(table):
        values = getattr(table, spec.name)
        if isinstance(table, Messages) and spec.name in ("send_time", "receive_time"):
            values = np.where(getattr(table, spec.name.removesuffix("_time")) == NONE, NONE, values)
        yield from _spelled_out(trace, spec.name, values)
        if name == "threads" and spec.name == "rank":
            yield _number("thread", thread_numbers(trace))
        if spec.name == "end":
            yield _seconds("duration", values - vars(table)["start"])


def _spelled_out(trace: Trace, name: str, values: Ints) -> Iterator[Column]:
    intervals, regions, sites = trace.intervals, trace.regions, trace.sites
    if values.dtype.kind == "O":
        yield _named(name, map(str, values), np.arange(len(values)))
    elif name in _TIMES:
        yield _seconds(name, values)
    elif name in _CHOICES:
        yield _named(name, (choice.name.lower() for choice in _CHOICES[name]), values)
    elif name == "thread":
        yield _number("rank", trace.threads.rank[values])
        yield _number("thread", thread_numbers(trace)[values])
    elif name == "region":
        yield _named("name", regions.name, values)
        yield from _spelled_out(trace, "state", regions.state[values])
        yield from _spelled_out(trace, "role", regions.role[values])
    elif name == "step":
        yield _named(name, regions.name, values)
    elif name == "site":
        yield _named("file", sites.file, values)
        yield _named("line", (str(line or "") for line in sites.line.tolist()), values)
        yield _named("function", sites.function, values)
    elif name == "counter":
        yield _named(name, trace.counters.name, values)
        yield _named("unit", trace.counters.unit, values)
    elif name in ("datatype", "receive_datatype"):
        yield _named(name, trace.datatypes.name, values)
    elif name == "wildcards":
        yield _named(name, ("", "source", "tag", "source and tag"), values)
    elif name == "call":
        yield _number(name, values)
        yield from _spelled_out(trace, "thread", intervals.thread[values])
        yield _named("name", regions.name, intervals.region[values])
        yield _seconds("start", intervals.start[values])
        yield _seconds("end", intervals.end[values])
    else:
        yield _number(name, values)
        if name in ("send", "receive"):
            yield _named(f"{name}_name", regions.name, np.append(intervals.region, NONE)[values])
