"""Generated programs, built and run. Each drawing starts with its number of ranks and the lines that it must print."""

import re
from pathlib import Path

import pytest

from codegen.examples import find_example, list_examples
from codegen.model.drawing import LANGUAGES
from codegen.storage.files import load_drawing, parse_drawing
from codegen.targets.generate import generate
from tests.codegen.targets.building import Built
from tests.support import need

DRAWINGS = sorted((Path(__file__).parent / "drawings").glob("*.loom.yaml"))
every_language = pytest.mark.parametrize("language", LANGUAGES)


@every_language
@pytest.mark.parametrize("path", DRAWINGS, ids=lambda path: path.name)
def test_a_drawing_prints_the_same_in_every_language(path, language, tmp_path):
    text = path.read_text("utf-8")
    ranks, expected = int(text.split()[1]), re.findall(r"^# \| (.*)$", text, re.MULTILINE)
    assert sorted(Built(text, language, tmp_path).lines(ranks)) == sorted(expected)


FAULTS = """
format: 1
parameters:
  fault: {type: int, default: 0}
  ratio: {type: double, default: 0.5}
  word: {type: string, default: "a b"}
requires: [size >= 2]
processes:
  node:
    count: rest
    variables: {x: int}
    steps:
      - require: fault != 1 or me == 0
        message: "{fault} is 100% wrong"
      - if: fault == 2 and me == 1
        then:
          - send: x
            channel: c
            to: me + 1
          - receive: x
            channel: c
            from: any
      - if: me == 0
        then:
          - print: "{fault} {ratio} {word}"
      # Open MPI 4.1's mpiexec may crash or hang when one rank aborts while another is in MPI_Finalize.
      - barrier:
"""


@every_language
def test_a_program_reads_its_arguments_and_says_why_it_stops(language, tmp_path):
    built = Built(FAULTS, language, tmp_path, plain=False)
    assert built.lines(2, "3", "--word=x=y", "--ratio", "-2e3") == ["3 -2000 x=y"]
    for ranks, arguments, code, complaint in [
        (1, [], 2, "This program requires size >= 2."),
        (2, ["--fualt", "1"], 2, "No such parameter: --fualt"),
        (2, ["1"], 1, "rank 1 failed: 1 is 100% wrong"),
        (2, ["2"], 1, "rank 1 failed: node has no rank 2: it has 2"),
    ]:
        done = built.launch(ranks, *arguments)
        assert (done.returncode, done.stderr.count(complaint)) == (code, 1), done.stderr


STORES = """
format: 1
parameters: {wide: {type: int, default: 0}, narrow: {type: int, default: 0}}
processes:
  node:
    count: rest
    variables: {x: int, bytes: "char[2]"}
    steps:
      - set: x = wide * 2
      - set: bytes[1] = narrow
      - print: "{x} {bytes}"
"""


@every_language
def test_a_strict_program_refuses_to_store_what_does_not_fit(language, tmp_path):
    built = Built(STORES, language, tmp_path, strict=True)
    assert built.lines(1, str(-(2**30)), "255") == ["-2147483648 0 255"]
    assert "2147483648 does not fit the int x" in built.launch(1, str(2**30)).stderr
    assert "-1 does not fit the char bytes" in built.launch(1, "0", "-1").stderr
    assert "does not fit" not in generate(parse_drawing(STORES).drawing, language).text


@every_language
def test_the_labs_have_no_needless_lines(language):
    for example in list_examples():
        generated = generate(load_drawing(example.path).drawing, language, plain=True)
        assert generated.main.partition(".")[0] == example.name.replace("-", "_")
        assert not re.search(r"\(void\)\w|count /+ count|share is more rows", generated.text), example.name


@every_language
def test_a_plain_program_needs_only_make_and_mpi(language, tmp_path):
    need("make")
    built = Built(find_example("ring").path.read_text("utf-8"), language, tmp_path)
    assert not [name for name, text in built.generated.files.items() if "rankloom" in (name + text).lower()]
    done = built.call("make", "-s", "run", "RANKS=3", "ARGS=--laps 2", f"PYTHON={built.command[0]}")
    assert done.stdout == "token 6\n", done.stderr


@every_language
def test_only_the_helpers_in_use_are_written(language):
    ring, rows = (generate(load_drawing(find_example(n).path).drawing, language).text for n in ("ring", "matrix-rows"))
    assert "block_size" in rows
    assert not re.search(r"block_size|allocate|Array|set_up_grid|Requests", ring)


@pytest.mark.parametrize(("language", "line"), [("c", "x = 2;"), ("cpp", "x = 2;"), ("python", "x = 2")])
def test_each_line_of_a_code_step_knows_its_origin(language, line):
    text = """
format: 1
processes:
  node:
    count: rest
    variables: {x: int}
    steps:
      - code: count
        id: counting
        c: "x = 1;\\nx = 2;"
        python: "x = 1\\nx = 2"
"""
    generated = generate(parse_drawing(text).drawing, language)
    origin = generated.origins[[row.strip() for row in generated.text.split("\n")].index(line) + 1]
    assert (origin.step, origin.step_line, origin.key) == ("counting", 2, language.removesuffix("pp"))
    assert "rankloom_step(0)" in generated.text
