"""Our own formats after seeded damage: each opens and is diagnosed, or is refused with advice."""

import os
import random
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from groundwork.progress import Progress
from ide.workflows.diagnosing import diagnose_run
from ide.workflows.results import open_trace
from tests.mutating import examine, mutations, no_traceback
from tests.viz.rich import rich
from tracer.assemble import read_records
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace
from viz.analysis.index import Index

SAMPLES = Path(__file__).parent / "samples"
ODD = [0, 1, 2, 3, 5, 8, -1, -2, -3, 127, 1000, 32767, (1 << 31) - 2, (1 << 50) - 1, 1 << 54, 1 << 62]


@pytest.fixture(params=["made", "run-1-every-table"])
def run(request, tmp_path):
    if request.param != "made":
        return RunFolder(shutil.copytree(SAMPLES / request.param, tmp_path / "run"))
    trace, run = rich(), RunFolder(tmp_path / "run")
    run.write_manifest(Manifest(name="rich", language="c", ranks=len(trace.ranks), status="succeeded"))
    save_trace(trace, run.path)
    return run


def opens(run, seed):
    with no_traceback(seed):
        result = open_trace(run.path)
        examine(trace := result.required_trace())
        return bool(diagnose_run(result.manifest, Index(trace)).verdict)
    return False


@pytest.mark.parametrize("pattern", ["*.events", "*.buffer", "*.notes", "places"])
def test_raw_records(tmp_path, pattern):
    run, opened = RunFolder(shutil.copytree(SAMPLES / "raw-1", tmp_path / "run")), 0
    for seed in mutations(run.raw.glob(pattern), 10):
        with no_traceback(seed):
            opened += bool(examine(read_records(run.raw, run.read_manifest(), Progress())))
    assert opened


@pytest.mark.parametrize("pattern", ["*.json", "*.parquet"])
def test_the_bytes_of_stored_files(run, pattern):
    assert not all([opens(run, seed) for seed in mutations(run.path.rglob(pattern), 10)])  # noqa: C419


def test_the_values_in_stored_tables(run):
    """Changed bytes mostly fail a checksum. These get past it."""
    opened = 0
    for seed in range(15 * int(os.environ.get("RANKLOOM_MUTATIONS", "1"))):
        chance = random.Random(seed)
        path = chance.choice(sorted(run.trace.glob("*.parquet")))
        whole, table = path.read_bytes(), pq.read_table(path)
        place = chance.randrange(table.num_columns)
        values = table.column(place).to_numpy().copy()
        odd = np.array(chance.choice(ODD)).astype(values.dtype) if values.dtype != object else chance.choice(["", "\0"])
        values[chance.choice([slice(None), chance.randrange(len(values))])] = chance.choice(
            [odd, odd, chance.choice(values)]
        )
        pq.write_table(table.set_column(place, table.column_names[place], pa.array(values)), path)
        opened += opens(run, f"{seed} ({path.stem}.{table.column_names[place]})")
        path.write_bytes(whole)
    assert opened
