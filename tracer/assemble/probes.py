"""What the probes of a rank measured, as counters."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tracer.assemble.processes import Process
from tracer.probes.functions import plain_name, short_name
from tracer.probes.reports import ReportReader
from tracer.table import Floats, Ints


def probe_counters(process: Process) -> Iterator[tuple[str, str, Ints, Floats]]:
    """Name, unit, ticks and values. Each value is the mean of the stretch that ends there."""
    path, reader = process.threads[0].raw.notes.with_suffix(".probes"), ReportReader(process.rank)
    if not path.is_file():
        return
    reports = reader.feed(path.read_bytes())
    names = {number: short_name(plain_name(name, reader.has_fortran)) for number, name in reader.names.items()}
    points: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for report in reports:
        values: dict[tuple[str, str], float] = defaultdict(float)  # overloads and copies add up
        values["Cost of probes", "%"] = 100 * report.spent / report.span
        for number, reading in report.readings.items():
            name = names.get(number, "a function")
            values[f"Calls of {name}", "1/s"] += reading.calls / report.span
            if reading.seconds is not None:
                values[f"Time in {name}", "%"] += 100 * reading.seconds / report.span
        for key, value in values.items():
            points[key][report.ticks] = value
    for (name, unit), found in sorted(points.items(), key=lambda item: item[0][0], reverse=True):
        yield name, unit, np.array(list(found), np.int64), np.array(list(found.values()), np.float64)
