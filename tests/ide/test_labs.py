"""Two labs, drawn on an empty canvas and run. The counts of gestures are those in the manual."""

import re
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from tests.ide.person import ALT, CONTROL, SHIFT
from tests.support import need

ITERATE = """for (int j = 0; j < width; j++) {
double a = 3.0 * j / width - 2, b = 2.0 * row / height - 1, x = 0, y = 0;
int k = 0;
for (; k < 255 && x * x + y * y <= 4; k++) {
double next = x * x - y * y + a;
y = 2 * x * y + b;
x = next;
}
values[j] = k;
}"""
WRITE = """FILE *out = fopen("mandelbrot.pgm", "w");
fprintf(out, "P2 %d %d 255 ", width, height);
for (int k = 0; k < width * height; k++) fprintf(out, "%d ", results[k / width][k % width]);
fclose(out);"""
RELAX = """for (int i = 1; i <= h; i++) for (int j = 1; j <= w; j++) if (WHERE) {
v[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
change = max(change, abs(v[i][j] - u[i][j]));
}"""


@pytest.fixture(autouse=True)
def mpi():
    need("mpicc", "mpiexec")


def mandelbrot(width=64, height=48):
    a, b = np.meshgrid(3.0 * np.arange(width) / width - 2, 2.0 * np.arange(height) / height - 1)
    x, y, steps = np.zeros_like(a), np.zeros_like(a), np.zeros(a.shape, int)
    for _ in range(255):
        inside = x * x + y * y <= 4
        x, y = np.where(inside, x * x - y * y + a, x), np.where(inside, 2 * x * y + b, y)
        steps += inside
    return steps


def heat(n=60, tolerance=0.1):
    u, change, sweeps = np.zeros((n + 2, n + 2)), tolerance + 1, 0
    u[0] = 100
    while change > tolerance:
        new = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
        change, sweeps = abs(new - u[1:-1, 1:-1]).max(), sweeps + 1
        u[1:-1, 1:-1] = new
    return f"{sweeps} sweeps, mean {u[1:-1, 1:-1].mean():.6f}"


def run(person):
    person.wait_for_check()
    assert [str(finding) for finding in person.panes.problems.findings if finding.severity == "error"] == []
    person.run()
    assert person.window.status.text().startswith("Finished"), person.panes.output.toPlainText()
    return person.panes.output.toPlainText().splitlines()


def assert_image_is_right(person):
    (image,) = Path(person.window.status.text().partition("The run is in ")[2]).rglob("mandelbrot.pgm")
    pixels = np.array(image.read_text().split()[4:], int).reshape(48, 64)
    assert (pixels != mandelbrot()).mean() < 0.002  # a fused multiply-add may tip a point on the edge


def add_code(person, label, code):
    person.type(f"code {label}\n")
    person.type_code(code)
    person.press(Qt.Key.Key_Escape)


def assert_the_manual_says(lab, column, gestures):
    manual = (Path(__file__).parents[2] / "docs" / "editor.md").read_text(encoding="utf-8")
    assert int(re.search(rf"^\| {lab} \| (\d+) \| (\d+) \|", manual, re.MULTILINE)[column]) == gestures


def test_the_mandelbrot_farm_step_by_step(person):
    person.type("process master: 1\nparam width = 64\nparam height = 48\nresults: int[height, width]\n")
    person.type("for w in range(worker.count)\nsend w to w on task\n\nfor k in range(height)\n")
    person.type("receive done from any as idle on finished")
    person.press(Qt.Key.Key_Return, ALT)
    person.type("receive results[done] from idle on pixels\nif k + worker.count < height\n")
    person.type("send k + worker.count to idle on task\nelse\nsend to idle on stop\n\n\n")
    add_code(person, "write the image", WRITE)
    person.type("process worker\nrow: int\nvalues: int[width]\nloop\nselect\nreceive row on task\n")
    add_code(person, "iterate", ITERATE)
    person.type("send row\nsend values\n")  # each takes the channel that waits for it
    person.press(Qt.Key.Key_0, CONTROL)
    person.drag(person.row("master", "send to idle", across=1), person.row("worker", "select", down=0.8))
    person.click(person.row("worker", "receive on stop"))
    person.type("break\n")
    assert person.labels("worker")[1:4] == ["select", "receive on stop", "break"]
    run(person)
    assert_image_is_right(person)
    assert f"with {3 * 48 + 3} messages" in person.window.status.text()
    assert_the_manual_says("Mandelbrot farm", 1, person.gestures)


def test_the_mandelbrot_farm_from_its_pattern(person):
    person.drop("farm", QPoint(100, 60))
    person.click(person.row("worker", "compute one row"))
    person.press(Qt.Key.Key_Return, CONTROL)
    person.press(Qt.Key.Key_A, CONTROL)
    person.type_code(ITERATE)
    person.click(person.row("master", "+ step"))
    add_code(person, "write the image", WRITE)
    run(person)
    assert_image_is_right(person)
    assert_the_manual_says("Mandelbrot farm", 2, person.gestures)


def test_the_heat_lab_step_by_step(person):
    person.double_click(QPoint(200, 60))
    person.type("tile\n")
    person.click(person.row("tile", "+ step"))
    person.type("param n = 60\nparam tolerance = 0.1\ngrid auto, auto\n")
    person.type("const h = block_size(n, dims[0], coords[0])\nconst w = block_size(n, dims[1], coords[1])\n")
    person.type("u, v: double[h + 2, w + 2]\nif coords[0] == 0\nu[0] = 100\nv[0] = 100\n\nchange = tolerance + 1")
    person.press(Qt.Key.Key_Return, ALT)
    person.type("while change > tolerance\n")
    for edge, halo, axis, way in (
        ("h, 1:w + 1", "0, 1:w + 1", 0, 1),
        ("1, 1:w + 1", "h + 1, 1:w + 1", 0, -1),
        ("1:h + 1, w", "1:h + 1, 0", 1, 1),
        ("1:h + 1, 1", "1:h + 1, w + 1", 1, -1),
    ):
        person.type(f"receive u[{halo}] from neighbor({axis}, {-way}) request halo\n")
        person.type(f"send u[{edge}] to neighbor({axis}, {way}) request halo\n")
    person.type("change = 0\n")
    add_code(person, "relax the inside changes v, change", RELAX.replace("WHERE", "i > 1 && i < h && j > 1 && j < w"))
    person.type("wait halo\n")
    add_code(person, "relax the rim changes v, change", RELAX.replace("WHERE", "i == 1 || i == h || j == 1 || j == w"))
    person.type("swap u, v\nallreduce change by max\nsweeps += 1")
    person.press(Qt.Key.Key_Return, ALT)
    person.press(Qt.Key.Key_Backtab, SHIFT)
    person.type("reduce sum(u[1:h + 1, 1:w + 1]) into total")
    person.press(Qt.Key.Key_Return, ALT)
    person.type("if me == 0\nprint {sweeps} sweeps, mean {total / (n * n):.6f}\n")
    assert heat() in run(person)
    assert_the_manual_says("heat on a plate", 1, person.gestures)


def test_the_heat_lab_from_its_pattern(person):
    person.pick("halo-2d")
    assert heat() in run(person)
    assert_the_manual_says("heat on a plate", 2, person.gestures)
