"""Drawings that work, from the file to the trace."""

import json
import re
from pathlib import Path

import pytest

from codegen.examples import find_example
from tests.support import outside_sample

pytestmark = pytest.mark.usefixtures("mpi")
in_both_languages = pytest.mark.parametrize("language", ["c", "python"])


@pytest.fixture(params=["local", "ssh"])
def host(request):
    return "local" if request.param == "local" else request.getfixturevalue("ssh_host")


def messages_of(rankloom):
    return json.loads(rankloom("summary", "run", "--json").stdout)["messages"]


@in_both_languages
@pytest.mark.parametrize("name", ["ring", "farm", "heat"])
def test_an_outside_drawing_prints_what_its_first_line_says(rankloom, name, language, host):
    drawing = outside_sample(f"drawings/{name}.loom.yaml")
    promised = re.match(r'# Prints "(.*?)"', drawing.read_text())[1]
    assert rankloom("run", drawing, "-n", 4, "--language", language, "--on", host).stdout == promised + "\n"


@in_both_languages
def test_the_ring_has_twelve_matched_messages(rankloom, ring, language, host):
    done = rankloom("run", ring, "-n", 4, "-o", "run", "--language", language, "--on", host)
    assert done.stdout == "token 12\n"
    assert re.fullmatch(
        r"(note: .* slowed it down\..*\n)?"  # on a busy machine
        r"Finished after .*, with 12 messages\. Tracing cost .*% of the time\. The run is in run\n",
        done.stderr,
    )
    unmatched = {"unmatched_sends": 0, "unmatched_receives": 0, "backwards": 0}
    assert messages_of(rankloom) == {"count": 12, "bytes": 48, **unmatched}
    assert (rankloom.folder / "run/drawing.loom.yaml").read_text() == (rankloom.folder / ring).read_text()
    manifest = rankloom.manifest()
    assert [manifest[key] for key in ("status", "host", "processes")] == ["succeeded", host, [["node", 4]]]


@in_both_languages
def test_the_farm_counts_the_primes(rankloom, language):
    done = rankloom("run", find_example("farm").path, "-n", 3, "--language", language, "--", 10, 100)
    assert done.stdout == "168 primes below 1000\n"
    assert (Path(done.stderr.partition("The run is in ")[2].strip()) / "trace").is_dir()


@in_both_languages
def test_the_matrix_product_is_right_with_uneven_rows(rankloom, language):
    n = 7
    c = [[sum((i + 2 * k) % 7 * ((3 * k + j) % 5) for k in range(n)) for j in range(n)] for i in range(n)]
    done = rankloom("run", find_example("matrix-rows").path, "-n", 3, "--language", language, "-p", f"n={n}")
    assert done.stdout == f"sum {sum(map(sum, c))}, corners {c[0][0]} {c[0][-1]} {c[-1][0]} {c[-1][-1]}\n"


def test_an_untraced_run_replaces_a_traced_one(rankloom, ring):
    rankloom("run", ring, "-n", 2, "-o", "run")
    (rankloom.folder / "run/notes.txt").write_text("mine")
    assert rankloom("run", ring, "-n", 2, "-o", "run", "--no-trace", "-p", "laps=5").stdout == "token 10\n"
    assert "This run has no trace" in rankloom.error("summary", "run")
    assert not (rankloom.folder / "run/source/rankloom.h").exists()
    assert (rankloom.folder / "run/notes.txt").read_text() == "mine"


def test_attached_files_travel_with_the_run_and_it_can_be_repeated(rankloom):
    (rankloom.folder / "twice.c").write_text("int twice(int n) { return 2 * n; }\n")
    (rankloom.folder / "in put.txt").write_text("21")
    head = 'files: [twice.c, in put.txt]\npreamble: {c: "int twice(int);"}\n'
    code = """int n;
if (fscanf(fopen("in put.txt", "r"), "%d", &n) == 1)
    fprintf(fopen("out.txt", "w"), "%d", twice(n));"""
    rankloom("run", rankloom.write_code("c", code, head), "-n", 1, "-o", "run")
    (rankloom.folder / "twice.c").unlink()
    rankloom("run", "run/drawing.loom.yaml", "-n", 1, "-o", "again")
    assert [(rankloom.folder / run / "files/out.txt").read_text() for run in ("run", "again")] == ["42", "42"]


@in_both_languages
def test_a_text_parameter_arrives_as_it_was_typed(rankloom, language):
    text = "é $(true) 'a' \"b\" : %s --c=d"
    code = {"c": "puts(word);", "python": "print(word)"}[language]
    drawing = rankloom.write_code(language, code, "parameters: {word: {type: string, default: x}}\n")
    assert rankloom("run", drawing, "-n", 1, "-p", f"word={text}").stdout == f"before\n{text}\n"


def test_the_doctor_proves_this_machine(rankloom):
    assert re.search(r"^ok +Two ranks in Python +ran and was traced$", rankloom("doctor").stdout, re.MULTILINE)
