"""What holds for every format, on files that the tests write."""

import codecs
import gzip
import re

import pytest

from groundwork.errors import UserError
from tests.mutating import examine, survives_mutations
from tests.tracer.formats.other_tools import (
    DURATION,
    FORMATS,
    MESSAGES,
    RANKS,
    ROUNDS,
    TEXTS,
    USEFUL,
    intervals_of,
    messages_of,
    written,
)
from tracer.formats import source
from tracer.formats.registry import find_trace, read_trace
from viz.analysis.summary import summarise

AS_SAVED = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "BOM": lambda text: codecs.BOM_UTF8 + text,
    "UTF-16": lambda text: text.decode().encode("utf-16"),
    "blank lines and spaces": lambda text: b"\n" + text.replace(b"\n", b" \t\n\n"),
    "no last line end": lambda text: text.rstrip(),
    "packed in two parts": lambda text: gzip.compress(codecs.BOM_UTF8 + text[:99]) + gzip.compress(text[99:]),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_the_program_is_found_again(tmp_path, kind):
    path = written(tmp_path, kind)
    assert find_trace(tmp_path).reader.name == kind.split()[0]
    trace = read_trace(path)
    assert (trace.origin, trace.complete, trace.notes) == ("imported", True, ())
    assert messages_of(trace) == MESSAGES
    assert len(trace.intervals) == 4 * RANKS * ROUNDS
    assert len(trace.collectives) == RANKS * ROUNDS * ("PICL" not in kind)
    assert set(trace.messages.tag) == {0 if kind == "Paje" else 7}
    summary = summarise(trace)
    assert (summary["ranks"], summary["duration"]) == (RANKS, DURATION / 1e6)
    assert summary["efficiency"]["parallel"] == pytest.approx(sum(USEFUL) / RANKS / DURATION)
    assert summary["efficiency"]["load_balance"] == pytest.approx(sum(USEFUL) / RANKS / max(USEFUL))
    assert summary["calls"]["send0" if "PICL" in kind else "MPI_Send"] == {"count": 12, "time": pytest.approx(240e-6)}
    assert all(found.finding.severity != "error" for found in examine(trace).findings)


@pytest.mark.parametrize("kind", TEXTS)
def test_text_as_people_save_it(tmp_path, kind):
    expected = intervals_of(read_trace(written(tmp_path, kind)))
    for how, change in AS_SAVED.items():
        trace = read_trace(written(tmp_path, kind, change))
        assert (intervals_of(trace), messages_of(trace), trace.complete) == (expected, MESSAGES, True), how


@pytest.mark.parametrize("kind", FORMATS)
def test_it_is_the_same_packed_and_in_small_pieces(tmp_path, monkeypatch, kind):
    expected = intervals_of(read_trace(written(tmp_path, kind)))
    monkeypatch.setattr(source, "PIECE", 701)
    for change in (gzip.compress, AS_SAVED["CRLF"] if kind in TEXTS else bytes):
        trace = read_trace(written(tmp_path, kind, change))
        assert (intervals_of(trace), messages_of(trace), trace.notes) == (expected, MESSAGES, ())


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_file_gives_its_start_and_says_where_it_broke(tmp_path, kind):
    whole = FORMATS[kind]()
    cut = len(whole) * 3 // 4
    if kind in TEXTS:  # within a line, inside a call
        cut = whole.index(b"\n", whole.rindex(b"PMPI_Recv", 0, cut) if kind == "Paje" else cut) + 3
    for content in (whole[:cut], gzip.compress(whole, 0)[: cut + 15]):
        trace = read_trace(written(tmp_path, kind, lambda _, content=content: content))
        assert not trace.complete and re.search(r"ring.dat breaks at (line|byte) [\d,]+: ", trace.notes[0])
        assert 3 <= len(set(messages_of(trace)) & set(MESSAGES)) < len(MESSAGES)
        assert {"send0", "MPI_Send"} & set(trace.regions.name)
        assert all(found.finding.severity != "error" for found in examine(trace).findings)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_bad_line_is_named_and_a_missing_end_is_noticed(tmp_path, kind):
    lines = FORMATS[kind]().splitlines(keepends=True)
    trace = read_trace(written(tmp_path, kind, lambda _: b"".join([*lines[:-20], b"what is this\n", *lines[-20:]])))
    assert not trace.complete and f"breaks at line {len(lines) - 19}: " in trace.notes[0]
    trace = read_trace(written(tmp_path, kind, lambda _: b"".join(lines[:-20])))
    assert not trace.complete and "breaks at its end: " in trace.notes[0]


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if "little" not in kind])
def test_mutations(tmp_path, kind):
    path = written(tmp_path, kind)
    assert survives_mutations(path, 12, [path, path, *tmp_path.iterdir()])


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "This file is empty"),
        (b"Dear diary,\n" * 99, "not a trace that Rankloom knows.*Paraver, Paje"),
        (b"\0" * 99, "not a trace"),
        (b"\x1f\x8bnot packed", "empty|not a trace"),
        (b"\0\nSLOG 2.0.6", "SLOG-2 file.*CLOG"),
        (b"PK\x03\x04", "archive.*Unpack"),
        (b"CLOG-02.30\0", "CLOG-02.30, and of CLOG2 Rankloom reads only CLOG-02.44"),
        (b"CLOG-02.44\0block_size=\0" + b"0\0", "no size for its blocks"),
        (b"#Paraver (today):soon\n", ":1: This trace is damaged: its header"),
        (b"#Paraver (a):9:1(1):1:1(1:1)\n1:1:1:99999999999:1:0:9:1\n", "before its first event, at line 2: .* task"),
        (b"#Paraver (a):9:1(1):1:1(" + b"1:1," * 200_000 + b"1:1)\n", "200,001 tasks"),
        (b"-1 0 0 0 0 0 Me\n-3 0 0 2 0 0\n", "holds no events"),
        (b"-1 0 0 0 0 0 Me\n-3 0 0 2 0 0\n1 2000000000 0 0 0 5\n", "rank 2,000,000,000, but has events of only 1"),
        (b"-1 0 0 0 0 0 Me\n-3 0 0 2 0 0\n1 0 0 0 0 5\n1 0 0 0 0 1e300\n", "its times span"),
        (b"-1 0 0 0 0 0 Me\n-13 0 1 2 0 0 red deep\n" + b"1 0 0 0 0 5\n" * 10_001, "nests more than 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_clearly(tmp_path, content, complaint):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(UserError, match=f"(?s){complaint}"):
        read_trace(tmp_path / "file")


def test_an_endless_line_ends_the_reading(tmp_path):
    path = written(tmp_path, "ALOG")
    lines = path.read_bytes().count(b"\n")
    with path.open("ab") as file:
        file.truncate(1 << 28)  # a hole, which takes no room
    trace = read_trace(path)
    assert messages_of(trace) == MESSAGES and f"line {lines + 1}: it is longer than 8 MiB" in trace.notes[0]


def test_a_file_that_unpacks_hugely_is_refused_early(tmp_path):
    filler = gzip.compress((b" " * 4095 + b"\n") * 1024)
    with pytest.raises(UserError, match="unpacks to over 250 times its size"):
        read_trace(written(tmp_path, "ALOG", lambda text: gzip.compress(text) + filler * 250))
