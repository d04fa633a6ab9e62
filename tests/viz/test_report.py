"""Reports of runs and studies, as HTML and PDF."""

import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from ide.workflows.reporting import Reporter, write_report
from ide.workflows.results import RunResult
from tests.ide.handover import write_run
from tests.support import need
from tests.viz.rich import rich
from tests.viz.traces import handover, ring
from tracer.runs import Manifest, RunFolder
from viz.analysis.scaling.study import Design, Measurement, Result, Study, Subject, save_study
from viz.report.document import Chart, Tiles
from viz.report.listings import listing_of

MARKUP = '<script>alert(1)</script><img src="x.png"/> &amp; {{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


def text_of_pdf(content):
    need("pdftotext")
    done = subprocess.run(["pdftotext", "-", "-"], input=content, capture_output=True, check=True)
    assert not done.stderr
    return " ".join(done.stdout.decode().split())


def document_of(folder, trace, **more):
    manifest = Manifest(**{"name": "app", "language": "c", "ranks": 3, "status": "succeeded"} | more)
    return Reporter(Progress()).of_run(RunResult(RunFolder(folder), manifest, trace))


def rendered(document, suffix=".html"):
    return Reporter(Progress()).render(document, suffix)


def blocks_of(document, kind):
    return [block for section in document.sections for block in section.blocks if isinstance(block, kind)]


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """A run in which every text of the user's looks like markup."""
    folder, trace = tmp_path_factory.mktemp("run"), handover()
    (folder / "stdout.txt").write_text(f"{MARKUP}\n\x1b[31mπ ≈ 3.14\x1b[0m 中\u202e\n", "utf-8")
    trace = replace(trace, notes=(MARKUP,), ranks=replace(trace.ranks, host=trace.ranks.host + MARKUP))
    remark = Finding("warning", MARKUP, MARKUP, severity="warning")
    return document_of(folder, trace, name=MARKUP, parameters={"n": MARKUP * 200}, flags=[MARKUP], findings=[remark])


def test_the_page_has_the_figures_needs_nothing_else_and_keeps_text_as_text(marked_up):
    assert dict(blocks_of(marked_up, Tiles)[0].figures) == {
        "Duration": "100 ms",
        "Ranks": "3",
        "Messages": "1",
        "Sent in them": "64 bytes",
        "Parallel efficiency": "50%",
        "Load balance": "56%",
    }
    page = Page(rendered(marked_up))
    assert "script" not in page.tags and all(address.startswith(("data:", "#")) for address in page.addresses)
    assert page.texts.count(MARKUP) >= 5 and f"{MARKUP}\nπ ≈ 3.14 中\ufffd" in page.texts
    assert {"Timeline.", "Wait states.", "Communication matrix.", "work <b>& café", "MPI_Barrier"} <= set(page.texts)
    assert any("rank 1 waits in MPI_Recv" in text for text in page.texts)


def test_the_pdf_says_the_same(marked_up):
    text = text_of_pdf(rendered(marked_up, ".pdf"))
    assert text.count(MARKUP) >= 4 and "π ≈ 3.14 \\u4e2d" in text
    assert all(words in text for words in ("100 ms", "Timeline.", "work <b>& café", "rank 1 waits in MPI_Recv"))


def test_a_run_that_broke_off_gets_its_errors_and_no_efficiency(tmp_path):
    document = document_of(tmp_path, rich(), status="failed", findings=[Finding("crash", "Rank 1 crashed.")])
    assert document.mood == "bad" and "Rank 1 crashed." in [each.message for each in blocks_of(document, Finding)]
    assert "Timeline" in [chart.title for chart in blocks_of(document, Chart)]
    assert "Parallel efficiency" not in dict(blocks_of(document, Tiles)[0].figures)


def test_a_run_with_no_trace_and_a_damaged_drawing_still_gets_a_report(tmp_path):
    run = RunFolder(tmp_path)
    run.write_manifest(Manifest(name="app", language="c", ranks=2, status="build_failed"))
    run.build_log.write_text("main.c:3: error: expected ';'")
    run.drawing.write_text("format: [")
    (note,) = write_report(tmp_path, tmp_path / "a.HTML", Progress())
    texts = Page((tmp_path / "a.HTML").read_bytes()).texts
    assert "lacks the drawing" in note and {"Did not compile", "main.c:3: error: expected ';'"} <= set(texts)


def test_the_drawing_is_left_out_where_qt_does_not_load(tmp_path, monkeypatch):
    (tmp_path / "PySide6.py").write_text("raise ImportError('libEGL.so.1: cannot open shared object file')")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    reporter, folder = Reporter(Progress()), RunFolder(write_run(tmp_path / "run"))
    reporter.of_run(RunResult(folder, folder.read_manifest(), None))
    assert "cannot be painted: ImportError: libEGL.so.1" in reporter.notes[0]


def test_the_page_of_thousands_of_ranks_stays_small(tmp_path):
    assert len(rendered(document_of(tmp_path, ring(4096, 2), ranks=4096))) < 700_000


def test_a_study_has_its_curves_its_numbers_and_its_failures(tmp_path):
    design = Design(name="app", subject=Subject(kind="sources", paths=["/work/app.c"]), ranks=[1, 2, 4, 8])
    *good, bad = design.points()
    results = [Result(point=point, measured=Measurement(time=0.1 + 0.9 / point.ranks)) for point in good]
    save_study(Study(design=design, results=[*results, Result(point=bad, failure=MARKUP)]), tmp_path)
    assert write_report(tmp_path, tmp_path / "a.pdf", Progress()) == []
    text = text_of_pdf((tmp_path / "a.pdf").read_bytes())
    expected = "Runs failed", f"8 ranks: {MARKUP}", "10.0% is serial", "3.08", "Speed-up. How many times", "app.c"
    assert [words for words in expected if words not in text] == []


def test_only_the_ends_of_a_long_output_are_kept(tmp_path):
    path = tmp_path / "stdout.txt"
    for count, gap in ((200, "[… 100 lines left out …]"), (200_000, "[… the middle of 1.23 MiB is left out …]")):
        path.write_text("".join(f"{number}\n" for number in range(count)))
        lines = listing_of("", path)[0].text.split("\n")
        assert lines == [*map(str, range(60)), gap, *map(str, range(count - 40, count))]
    path.write_bytes(b"\xff" * 1_000_000)
    assert len(listing_of("", path)[0].text) < 700
    path.write_bytes(b"10%\r100%\r\ndone\r\n")
    assert listing_of("", path)[0].text == "100%\ndone"
    (tmp_path / "link").symlink_to(path)
    assert listing_of("", tmp_path / "link") == []


def test_nothing_is_written_for_a_wrong_name_or_after_a_stop(tmp_path):
    run, stopped = write_run(tmp_path / "run"), Progress()
    with pytest.raises(UserError, match=r"End its name in \.html or \.pdf"):
        write_report(run, tmp_path / "a.docx", Progress())
    stopped.cancel()
    with pytest.raises(Cancelled):
        write_report(run, tmp_path / "a.html", stopped)
    assert list(tmp_path.iterdir()) == [run]
