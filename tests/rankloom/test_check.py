"""The commands that check and picture a drawing."""

import json
from xml.etree import ElementTree

from PIL import Image

from codegen.examples import find_example

DEADLOCK = find_example("ring-deadlock").path
NO_DISPLAY = {"DISPLAY": None, "WAYLAND_DISPLAY": None, "QT_QPA_PLATFORM": None}


def answer(rankloom, *words, code=0):
    return json.loads(rankloom("check", *words, "--json", code=code).stdout)


def texts(svg):
    return " ".join(ElementTree.parse(svg).getroot().itertext()).split()


def test_a_deadlock_is_told_with_its_line_and_depends_on_the_parameters(rankloom):
    done = rankloom("check", DEADLOCK, "-n", 2, code=1)
    assert done.stdout == "Deadlock on 2 ranks.\n"
    assert "rank 0 waits to send on pass to rank 1, which waits to send on pass to rank 0" in done.stderr
    line = DEADLOCK.read_text().splitlines().index("      - send: mine") + 1
    assert f"ring-deadlock.loom.yaml:{line}," in done.stderr
    assert rankloom("check", DEADLOCK, "-n", 2, "-p", "wrap=0").stdout == "Safe on 2 ranks.\n"


def test_json_has_the_promised_keys(rankloom):
    told = answer(rankloom, DEADLOCK, "-n", 3, code=1)
    assert told["verdict"] == "deadlock"
    first = told["findings"][0]
    assert {"kind", "severity", "ranks", "seconds", "where", "message", "advice"} <= first.keys()
    assert (first["kind"], first["severity"], first["ranks"], first["seconds"]) == (
        "deadlock",
        "error",
        [0, 1, 2],
        None,
    )


def test_a_spent_budget_is_undecided_and_no_failure(rankloom, ring):
    told = answer(rankloom, ring, "-n", 4, "-p", "laps=1000000", "--budget", 10_000)
    assert told["verdict"] == "undecided"
    assert "budget" in told["findings"][0]["message"]


def test_a_faulty_drawing_fails_the_check_and_an_unreadable_one_is_bad_input(rankloom):
    assert answer(rankloom, DEADLOCK, "-n", 1, code=1)["findings"][0]["kind"] == "requirement"
    broken = rankloom.folder / "broken.loom.yaml"
    broken.write_text(DEADLOCK.read_text().replace("to: right", "to: rihgt"))
    told = answer(rankloom, broken, "-n", 4, code=1)
    assert (told["verdict"], told["findings"][0]["advice"]) == ("invalid", "Did you mean 'right'?")
    broken.write_text("format: 1\nproceses: {}\n")
    told = answer(rankloom, broken, "-n", 4, code=2)
    assert (told["verdict"], told["findings"][0]["place"]["line"]) == ("invalid", 2)


def test_a_bad_request_is_bad_usage(rankloom, ring):
    assert "Did you mean 'laps'?" in rankloom.error("check", ring, "-n", 4, "-p", "lap=1")
    assert "0 ranks" in rankloom.error("check", ring, "-n", 0)


def test_the_drawing_is_pictured_without_a_display(rankloom):
    rankloom("picture", DEADLOCK, "-o", "a.svg", **NO_DISPLAY)
    assert {"node", "pass", "int[n]"} <= set(texts(rankloom.folder / "a.svg"))
    rankloom("picture", DEADLOCK, "-o", "a.PNG", **NO_DISPLAY)
    with Image.open(rankloom.folder / "a.PNG") as image:
        assert (0x56, 0xB4, 0xE9) in {colour for _, colour in image.convert("RGB").getcolors(1 << 20)}  # the send


def test_the_ranks_are_pictured_at_their_fault(rankloom):
    rankloom("picture", DEADLOCK, "--view", "ranks", "-n", 3, "-o", "a.svg", **NO_DISPLAY)
    assert "Deadlock:" in texts(rankloom.folder / "a.svg")
    assert "Choose 0 to" in rankloom.error("picture", DEADLOCK, "--view", "ranks", "--step", 99, "-o", "a.svg")
    assert ".png or .svg" in rankloom.error("picture", DEADLOCK, "-o", "a.pdf")
