import json
from threading import Timer

import pytest

from groundwork.errors import FindingsError, UserError, did_you_mean
from groundwork.findings import Finding, Place, errors_in
from groundwork.progress import Cancelled, Progress
from groundwork.words import counted, format_bytes, format_seconds


@pytest.mark.parametrize(
    ("place", "text"),
    [
        (Place(), ""),
        (Place(line=3), "line 3"),
        (Place("a.yaml", 3, "p", "id", "relax", "c", 2), 'a.yaml:3, process p, step "relax", line 2 of its code'),
        (Place("a.yaml", step_line=2), "a.yaml, line 2 of the preamble"),
    ],
)
def test_places(place, text):
    assert str(place) == text


def test_errors_read_as_place_cause_and_cure():
    assert str(UserError("Broken.", "Mend it.", Place("a", 1))) == "a:1: Broken. Mend it."
    findings = [Finding("x", "One."), Finding("y", "Two.", severity="warning")]
    assert str(FindingsError(findings)) == "One.\nTwo."
    assert errors_in(findings) == findings[:1]


def test_a_finding_as_json():
    found = json.loads(json.dumps(Finding("deadlock", "Stuck.", ranks=(0, 1)).as_json()))
    assert found.pop("place")["line"] is None
    assert found == {
        "kind": "deadlock",
        "severity": "error",
        "ranks": [0, 1],
        "seconds": None,
        "where": None,
        "message": "Stuck.",
        "advice": "",
    }


def test_suggestions():
    assert did_you_mean("recieve", ["send", "receive"]) == "Did you mean 'receive'?"
    assert did_you_mean("xyz", ["send"], "Use send.") == "Use send."


def test_numbers_in_words():
    assert [counted(n, "rank") for n in (0, 1, 1200)] == ["0 ranks", "1 rank", "1,200 ranks"]
    assert counted(2, "process", "processes") == "2 processes"
    seconds = {0: "0 s", 1234.5: "1,234 s", 0.99996: "1 s", 0.01234: "12.3 ms", -2e-6: "-2 µs", 5e-9: "5 ns"}
    assert {value: format_seconds(value) for value in seconds} == seconds
    sizes = {1: "1 byte", 1023: "1,023 bytes", 1536: "1.5 KiB", 5 << 30: "5 GiB"}
    assert {value: format_bytes(value) for value in sizes} == sizes


@pytest.mark.timeout(20)
def test_progress_is_heard_and_cancelling_ends_a_pause():
    heard = []
    progress = Progress(lambda *report: heard.append(report))
    progress.report("Compiling", 0.5)
    progress.raise_if_cancelled()
    Timer(0.01, progress.cancel).start()
    progress.sleep(600)
    assert heard == [("Compiling", 0.5)]
    with pytest.raises(Cancelled):
        progress.raise_if_cancelled()
