import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageColor

from groundwork.errors import UserError
from tests.support import ROOT
from tests.viz.traces import handover, ring, trace_of
from tracer.trace import State
from viz.analysis.index import Index
from viz.report.font import font
from viz.report.plot import Page, plot_view, view_named
from viz.views.palette import STATE_COLOURS


def plot(trace, name, path, title=""):
    plot_view(view_named(name)(Index(trace)), path, Page(title=title))


def test_png_shows_each_state_by_its_time(tmp_path):
    path = tmp_path / "new folder" / "café.PNG"
    plot(handover(), "timeline", path)
    with Image.open(path) as image:
        counts = {colour: count for count, colour in image.getcolors(1 << 24)}
    receive, barrier = (counts[ImageColor.getrgb(STATE_COLOURS[state])] for state in (State.RECEIVE, State.COLLECTIVE))
    assert receive / barrier == pytest.approx(60 / 80, abs=0.02)


def test_svg_keeps_text_as_text(tmp_path):
    plot(handover(), "timeline", tmp_path / "a.svg", "</text><script>\x00 µ")
    texts = [text.text for text in ElementTree.parse(tmp_path / "a.svg").iterfind("{*}text")]
    assert {"</text><script> µ · Timeline", "work <b>& café", "Rank 2 · hand"} <= set(texts)


def test_the_font_has_micro_and_accents():
    assert len({bytes(font(15).getmask(letter)) for letter in "µéñłő·…λя\uffff"}) == 10


@pytest.mark.parametrize("suffix", [".png", ".svg"])
@pytest.mark.parametrize("trace", [trace_of([]), trace_of([5]), handover(complete=False), ring(700, 2)])
def test_odd_traces_give_a_picture(tmp_path, trace, suffix):
    path = tmp_path / f"a{suffix}"
    plot(trace, "timeline", path)
    if suffix == ".svg":
        assert ElementTree.parse(path).find("{*}text").text
    else:
        with Image.open(path) as image:
            assert image.convert("L").getextrema()[0] < 128


@pytest.mark.parametrize(
    ("view", "name", "words"),
    [("timelin", "a.png", "Did you mean 'timeline'"), ("timeline", "a.jpg", "End its name in .png or .svg")],
)
def test_bad_requests_name_the_cure(tmp_path, view, name, words):
    with pytest.raises(UserError, match=words):
        plot(handover(), view, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_pictures_load_no_qt():
    code = "import sys, viz.report.plot; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


def test_a_timeline_of_many_ranks_shows_them_all(tmp_path):
    plot(ring(300, 2), "timeline", tmp_path / "a.svg")
    texts = [text.text for text in ElementTree.parse(tmp_path / "a.svg").iterfind("{*}text")]
    assert "Rank 288" in texts and not any("rows 1 to" in text for text in texts)
