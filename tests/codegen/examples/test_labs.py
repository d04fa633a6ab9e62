"""Each example against a sequential result, at awkward numbers of ranks and with sizes that do not divide."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from codegen.examples import find_example, list_examples
from codegen.storage.attachments import copy_attached_files
from codegen.storage.files import load_drawing
from tests.codegen.examples import sequential
from tests.codegen.targets.building import Built, compiles_cleanly
from tests.rankloom.command import Shell
from tests.support import ROOT


class Lab:
    def __init__(self, language, folder):
        self.language, self.folder = language, folder

    def build(self, name):
        path = find_example(name).path
        copy_attached_files(load_drawing(path).drawing, path.parent, self.folder)
        return Built(path.read_text("utf-8"), self.language, self.folder)

    def outputs(self, name, *arguments, ranks=(1, 3, 7)):
        """The lines that it prints, by number of ranks. Launches mostly wait, so they overlap."""
        built = self.build(name)
        with ThreadPoolExecutor() as pool:
            lines = pool.map(lambda size: built.lines(size, *map(str, arguments)), ranks)
            return dict(zip(ranks, lines, strict=True))

    def line(self, name, *arguments, ranks=(1, 3, 7)):
        """The one line that it prints, whatever the number of ranks."""
        (line,), *others = self.outputs(name, *arguments, ranks=ranks).values()
        assert others == [[line]] * len(others)
        return line


@pytest.fixture(params=["c", "python"])
def lab(request, tmp_path):
    return Lab(request.param, tmp_path)


def last_number(line):
    return float(line.split()[-1])


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_an_example_is_clean_cpp_and_leaves_mpi_to_the_drawing(example, tmp_path):
    text = example.path.read_text("utf-8")
    assert not re.search(r"MPI[_.]\w|mpi4py", text)
    compiles_cleanly(text, "cpp", tmp_path)


def test_the_manual_lists_each_example_with_its_parameters():
    rows = re.findall(r"^\| `(.*?)` \| [^|]* \| (.*?) \| .* \|$", (ROOT / "docs/examples.md").read_text("utf-8"), re.M)
    assert {name: re.findall("`(.*?)`", parameters) for name, parameters in rows} == {
        example.name: list(load_drawing(example.path).drawing.parameters) for example in list_examples()
    }


def test_new_brings_the_input_files_along(tmp_path):
    Shell(tmp_path)("new", "lab/mine.loom.yaml", "--from", "life")
    assert (tmp_path / "lab/life.txt").read_bytes() == find_example("life").path.with_name("life.txt").read_bytes()


def test_ring(lab):
    assert lab.outputs("ring", "--laps", 5, ranks=(3, 7)) == {3: ["token 15"], 7: ["token 35"]}


def test_sending_first_works_when_small_or_open(lab):
    built = lab.build("ring-deadlock")
    assert sorted(built.lines(3, "--n", "1")) == ["rank 0 heard 3", "rank 1 heard 1", "rank 2 heard 2"]
    assert sorted(built.lines(7, "--wrap", "0")) == [f"rank {rank} heard {rank}" for rank in range(7)]


def test_sending_first_hangs_when_large(tmp_path):
    built = Lab("c", tmp_path).build("ring-deadlock")
    done = built.call("mpiexec", "--timeout", "2", "-n", "2", *built.command)
    assert done.returncode != 0
    assert "time limit" in done.stdout + done.stderr
    assert "heard" not in done.stdout


@pytest.mark.parametrize(("size", "wrap"), [(7, 1), (3, 0)])
def test_the_three_cures(lab, size, wrap):
    heard = [rank or size * wrap for rank in range(size)]
    cures = {"in turns": 1, "exchange": 10, "nonblocking": 100}
    expected = [f"{cure}: rank {rank} heard {heard[rank] * cures[cure]}" for cure in cures for rank in range(size)]
    assert sorted(lab.build("ring-cures").lines(size, "--wrap", str(wrap))) == sorted(expected)


def test_ping_pong(lab):
    built = lab.build("ping-pong")
    for size, mode in [(2, "buffered"), (3, "synchronous"), (7, "standard")]:
        rows = [line.split() for line in built.lines(size, "--largest", "5000", "--rounds", "3", "--mode", mode)]
        assert [(int(row[1]), int(row[2])) for row in rows] == [(r, 8**k) for r in range(1, size) for k in range(5)]
        for _, _, length, _, microseconds, _, bandwidth, _ in rows:
            assert float(bandwidth) == pytest.approx(int(length) / float(microseconds), rel=0.01, abs=0.06)


def test_pi(lab):
    assert last_number(lab.line("pi", "--n", 101)) == pytest.approx(sequential.pi(101), abs=1e-10)


def test_farm(lab):
    assert lab.line("farm", 5, 100, ranks=(3, 7)) == f"{len(sequential.primes_below(500))} primes below 500"


def test_mandelbrot(lab):
    built, pixels = lab.build("mandelbrot"), sequential.mandelbrot(31, 23)
    for size, balance, bands in [(3, "dynamic", 5), (7, "dynamic", 5), (4, "static", 3)]:
        lines = built.lines(size, "31", "23", "5", balance)
        assert lines == [f"wrote mandelbrot.pgm: {bands} bands, {sum(pixels)} iterations"]
        assert (lab.folder / "mandelbrot.pgm").read_bytes() == b"P5 31 23 255\n" + pixels
        (lab.folder / "mandelbrot.pgm").unlink()


def test_life(lab):
    outputs = lab.outputs("life")
    board = sequential.life((lab.folder / "life.txt").read_text(), 100)
    assert list(outputs.values()) == [[*board, f"{''.join(board).count('#')} alive after 100 generations"]] * 3


def test_heat(lab):
    sweeps, mean = sequential.heat(13, 0.05)
    assert lab.line("heat", 13, 0.05, ranks=(1, 3, 6, 7)) == f"{sweeps} sweeps, mean temperature {mean:.6f}"


def test_matrix_rows(lab):
    c = sequential.product(5)
    assert lab.line("matrix-rows", 5) == f"sum {sum(map(sum, c))}, corners {c[0][0]} {c[0][4]} {c[4][0]} {c[4][4]}"


@pytest.mark.parametrize("name", ["cannon", "fox"])
def test_products_of_tiles(lab, name):
    c = sequential.product(11)
    expected = f"sum {sum(map(sum, c))}, top right {c[0][-1]}, bottom left {c[-1][0]}"
    assert lab.line(name, 11, ranks=(1, 4, 9)) == expected


def test_tree_collectives(lab):
    for size, lines in lab.outputs("tree-collectives", 2000).items():
        total = sum(7 * (rank + i) for rank in range(size) for i in range(2000))
        assert sorted(lines) == [f"rank {rank} has the total {total}" for rank in range(size)]


@pytest.mark.parametrize("name", ["merge-sort", "sample-sort"])
def test_sorts(lab, name):
    assert lab.line(name, 10007) == f"10007 keys, checksum {sequential.sorted_checksum(10007)}"


def test_n_body(lab):
    assert last_number(lab.line("n-body", 23, 4, 0.1)) == pytest.approx(sequential.kinetic_energy(23, 4, 0.1), rel=1e-6)


def test_floyd(lab):
    assert last_number(lab.line("floyd", 23)) == sequential.all_shortest_paths(23)


def test_pipeline(lab):
    primes = sequential.primes_below(7 * 31)
    expected = f"{len(primes)} primes add up to {sum(primes)}, and {7 * 31 - len(primes)} numbers were dropped"
    assert lab.line("pipeline", 7, 31, ranks=(3, 7)) == expected
