"""Raw records as other machines and accidents leave them. The sample: a ring of 2 that aborted after 3 rounds."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from tests.tracer.launching import messages_of
from tracer.assemble import assemble_trace
from tracer.assemble.raw import HEADER, WORD, Kind
from tracer.runs import RunFolder
from tracer.store import load_trace
from tracer.trace import NONE

SAMPLE = Path(__file__).parent / "samples" / "raw-1"
ATTEMPTS = 60
RING = [(5, rank, 1 - rank, 4, "MPI_Sendrecv_replace", "MPI_Sendrecv_replace") for rank in (0, 0, 0, 1, 1, 1)]


@pytest.fixture
def run(tmp_path):
    return RunFolder(shutil.copytree(SAMPLE, tmp_path / "run"))


def edit(run, pattern, change):
    for path in [*run.raw.glob(pattern + ".events"), *run.raw.glob(pattern + ".buffer")]:
        content = bytearray(path.read_bytes())
        change(np.frombuffer(content, HEADER, 1), np.frombuffer(content, WORD, offset=HEADER.itemsize))
        path.write_bytes(content)


def test_format_1_is_read_and_assembling_again_gives_the_stored_trace(run):
    for _ in range(2):
        trace = assemble_trace(run, Progress())
        assert messages_of(trace) == RING
        assert trace.notes[1] == 'Rank 1 ended in MPI_Abort, in step "end".'
        assert trace.ranks.host.tolist() == ["node", "node"]


def test_big_endian_records(run):
    edit(run, "*", lambda header, words: (header.byteswap(inplace=True), words.byteswap(inplace=True)))
    assert messages_of(assemble_trace(run, Progress())) == RING


def test_a_newer_format_is_refused_and_kept(run):
    edit(run, "*", lambda header, _: header["format"].fill(2))
    with pytest.raises(UserError, match="Upgrade Rankloom"):
        assemble_trace(run, Progress())
    assert run.raw.exists()


def test_a_rank_without_records_is_named_and_its_messages_have_one_end(run):
    for path in run.raw.glob("0-*"):
        path.unlink()
    trace = assemble_trace(run, Progress())
    assert trace.notes[0] == "Rank 0 left no records."
    assert trace.threads.rank.tolist() == [0, 1]
    call = "MPI_Sendrecv_replace"
    assert messages_of(trace) == [(5, 0, 1, 4, None, call)] * 3 + [(5, 1, 0, 4, call, None)] * 3
    assert (trace.messages.send_time == trace.messages.receive_time).all()


def test_a_record_cut_in_half_comes_from_the_buffer(run):
    [path] = run.raw.glob("1-*.events")
    path.write_bytes(path.read_bytes()[: HEADER.itemsize + 100])
    assert messages_of(assemble_trace(run, Progress())) == RING


def test_records_before_a_hole_are_kept(run):
    def make_hole(_, words):
        words[np.flatnonzero(words["head"] >> 24 == Kind.ENTER)[1:2]] = (0, 0)

    edit(run, "1-*", make_hole)
    trace = assemble_trace(run, Progress())
    assert trace.notes[1] == "Rank 1 left damaged records; those before the damage are kept."
    assert np.count_nonzero((trace.messages.send != NONE) & (trace.messages.receive != NONE)) == 2


def test_cancelling_keeps_the_records(run):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        assemble_trace(run, progress)
    assert run.raw.exists() and not run.trace.exists()


def test_changed_bytes_give_a_trace_or_a_clear_error(tmp_path):
    generator, opened = random.Random(1), 0
    for attempt in range(ATTEMPTS):
        run = RunFolder(shutil.copytree(SAMPLE, tmp_path / str(attempt)))
        for path in sorted(run.raw.iterdir()):
            content = bytearray(path.read_bytes())
            for _ in range(generator.randrange(6)):
                content[generator.randrange(len(content))] = generator.choice(
                    [0, 1, 2, 5, 9, 12, 13, 14, 16, 17, 57, 127, 255]
                )
            path.write_bytes(content)
        try:
            opened += bool(assemble_trace(run, Progress()) and load_trace(run.path))
        except UserError as error:
            assert error.findings[0].advice
    assert opened > ATTEMPTS / 2
