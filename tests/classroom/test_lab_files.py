"""What a lecturer writes, and what a student gets of it. Nothing here runs a program."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwork.errors import UserError
from ide.workflows.labs.checking import weaknesses
from ide.workflows.labs.comparing import file_difference, text_difference
from ide.workflows.labs.instructions import instructions_of
from ide.workflows.labs.lab import Check, Span, Tolerance
from ide.workflows.labs.library import files_in, shipped_labs, start_lab
from ide.workflows.labs.reading import load_lab
from tests.support import ROOT

SAMPLE = Path(__file__).with_name("lab-format-1")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "Übung 1")


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_format_1_loads_however_it_was_saved(folder, encoding, line_end):
    (folder / "lab.yaml").write_text((SAMPLE / "lab.yaml").read_text("utf-8"), encoding, newline=line_end)
    lab = load_lab(folder)
    first, speed, hidden = lab.checks
    assert (lab.title, lab.seconds) == ("Adding a file up", 30)
    assert first == Check(
        name="The sum",
        ranks=(2, 3),
        parameters={"scale": "0.5", "unit": "m"},
        points=1.5,
        hint="Send the numbers in one message.",
        strict=True,
        inputs={"numbers.txt": folder / "expected/numbers.txt"},
        output={
            2: "rank 1 has 3 m after <0..> s\nrank 0 read <*> numbers\n",
            3: "rank 2 has 3 m after <0..> s\nrank 0 read 3 numbers\n",
        },
        files={"sum.txt": folder / "expected/sum.txt"},
        any_order=True,
        tolerance=Tolerance(0.001, relative=True),
        requires=(("MPI_Send", "MPI_Isend"), ("MPI_Recv",)),
        forbids=("MPI_Bcast",),
        messages={2: Span(1, 1), 3: Span(1, 1)},
        bytes={2: Span(8, 800), 3: Span(8, 800)},
        busiest_sender={2: Span(high=1), 3: Span(low=1)},
    )
    assert (speed.efficiency, speed.balance, speed.hidden, hidden.hidden) == (0.5, 0.5, False, True)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("format: 1\n", "format: 2\n", ":2: This lab has format 2"),
        ("seconds: 30", "seconds: soon", ":8: 'soon' is not valid for 'seconds'. Write a number from 0.1"),
        ("ranks: [2, 3]", "rank: [2, 3]", ":11: 'rank' is not a key here. Did you mean 'ranks'?"),
        ("ranks: [2, 3]", "ranks: 2, 3", ":11: '2, 3' is not a number of ranks. Write a whole number"),
        ("ranks: [2, 3]", "ranks: [2, 4]", ":17: These values do not fit the check's ranks: 3"),
        ("points: 1.5", "points: 1,5", ":12: '1,5' is not valid for 'points'"),
        ("{scale: 0.5}", "{scael: 0.5}", ":14: The lab has no parameter 'scael'. Did you mean 'scale'?"),
        ("expected/sum.txt", "../sum.txt", ":25: This path leaves its folder"),
        ("expected/sum.txt", "expected/none.txt", ":25: The lab's folder has no file"),
        ("expected/sum.txt", "solution/add.c", ":25: Students do not get 'solution/add.c'"),
        (
            "MPI_Bcast",
            "MPI_BCast",
            ":28: 'MPI_BCast' is not an MPI call that Rankloom records. Did you mean 'MPI_Bcast'?",
        ),
        ("8..800", "800..8", ":30: '800..8' is not a number or a range"),
        ("messages: 1", "messages:", ":29: The value is missing"),
        ("name: Speed", "name: The sum", ":32: Two checks are named 'The sum'"),
        ("50%", "50", ":34: '50' is not valid for 'efficiency'"),
    ],
)
def test_a_fault_is_told_with_its_line_and_cure(folder, old, new, told):
    (folder / "lab.yaml").write_text((SAMPLE / "lab.yaml").read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError) as error:
        load_lab(folder)
    assert f"lab.yaml{told}" in str(error.value) and error.value.findings[0].advice


def test_no_value_gives_a_traceback(folder):
    lines = (SAMPLE / "lab.yaml").read_text("utf-8").splitlines()
    odd = ["", "[]", "{a: [b]}", "[[1]]", "nan", "1e999", "-1", "²", '"\\0"', "x" * 300, "{a: %s}" % ("x" * 300)]

    @given(st.integers(1, len(lines) - 1), st.sampled_from(odd))
    def change(at, value):
        changed = [*lines[:at], f"{lines[at].partition(':')[0]}: {value}", *lines[at + 1 :]]
        (folder / "lab.yaml").write_text("\n".join(changed), "utf-8")
        try:
            assert load_lab(folder).checks
        except UserError as error:
            assert error.findings[0].where.line

    change()


@pytest.mark.parametrize(
    ("found", "expected", "tolerance", "difference"),
    [
        ("x =  1.50\r\n\n", "x=1.5", Tolerance(), ""),
        ("9007199254740993", "9007199254740992", Tolerance(), "has “9007199254740993”"),
        ("pi 3.15", "pi 3.14", Tolerance(0.02), ""),
        ("pi 3.15", "pi 3.14", Tolerance(0.001, relative=True), "(within 0.1%)"),
        ("nan", "1", Tolerance(1e30), "has “nan”"),
        ("t -2e-3 s, on node", "t <..0> s, on <*>", Tolerance(), ""),
        ("t 11", "t <1..10>", Tolerance(), "should have “t <1..10>”"),
        ("t <1..10>", "t <1..10>", Tolerance(), "has"),
        ("a", "a\nb", Tolerance(), "ends after 1 line, and should go on with “b”"),
        ("a\ndebug", "a", Tolerance(), "1 line too many, from “debug” on"),
        ("b\na", "a\nb", Tolerance(), "has “b” in line 1"),
    ],
)
def test_output_is_compared_word_by_word(found, expected, tolerance, difference):
    said = text_difference(found, expected, tolerance)
    assert difference in said and bool(said) == bool(difference)


@given(st.lists(st.integers(-5, 5), min_size=1).flatmap(lambda some: st.tuples(st.just(some), st.permutations(some))))
def test_in_any_order_each_line_counts_once(numbers):
    expected, found = (
        [form.format(each) for each in some] for form, some in zip(("v {}", "v {:.2f}"), numbers, strict=True)
    )
    for lines, fits in ((found, True), (found[1:], False), ([*found, found[0]], False)):
        assert (not text_difference("\n".join(lines), "\n".join(expected), Tolerance(), any_order=True)) == fits


def test_a_binary_file_is_compared_byte_by_byte():
    assert file_difference(b"\0 1 2", b"\0 1 3", Tolerance(5)) == "differs from byte 4 on"


@pytest.mark.parametrize("name", shipped_labs())
def test_a_students_copy_holds_no_solution(name, tmp_path):
    lab = load_lab(shipped_labs()[name])
    copy = start_lab(lab, tmp_path / "copy")
    secrets = {path.read_bytes() for part in ("solution", "hidden") for path in files_in(lab.folder / part)}
    assert len(secrets) >= 2 and not secrets & {path.read_bytes() for path in files_in(copy.folder)}
    assert [check.name for check in copy.checks] == [check.name for check in lab.checks if not check.hidden]
    assert list(weaknesses(lab)) == []
    assert f"| `{name}` |" in (ROOT / "docs/teaching.md").read_text("utf-8")


def test_the_manuals_lab_loads(folder):
    manual = (ROOT / "docs/teaching.md").read_text("utf-8")
    (folder / "lab.yaml").write_text(manual.partition("```yaml\n")[2].partition("```")[0], "utf-8")
    assert [check.ranks for check in load_lab(folder).checks if not check.hidden] == [(2, 4), (3,)]


def test_a_link_does_not_smuggle_the_solution_out(folder, tmp_path):
    (folder / "start/answer.c").symlink_to("../solution/add.c")
    with pytest.raises(UserError, match="students must not get"):
        start_lab(load_lab(folder), tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_instructions_load_only_the_labs_own_pictures(folder):
    (folder / "pictures").mkdir()
    (folder / "pictures/a b.png").write_bytes(b"mine")
    (folder.parent / "outside.png").write_bytes(b"not mine")
    text = "![a](pictures/a%20b.png) ![<i>](https://example.invalid/x.png) ![c](../outside.png)\n\n<img src='x.png'>"
    (folder / "instructions.md").write_text(text, "utf-8")
    shown = instructions_of(load_lab(folder))
    assert shown.pictures == {"picture-0": b"mine"}
    assert shown.html.count("<img") == 1 and "example.invalid" not in shown.html and "[&lt;i&gt;]" in shown.html
