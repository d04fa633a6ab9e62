"""A class's hand-ins for the lab "ring", each with the mark that it deserves.

    python -m tests.classroom.batch DIR

makes them in DIR/hand-ins, grades them with one command into DIR/grades, and compares. Every program here ends by
itself, also where no limit stops it.
"""

import csv
import io
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from ide.workflows.labs.library import shipped_labs

RING = shipped_labs()["ring"]
LIMITS = ["--timeout", "8", "--memory", "512", "--disk", "16"]
DRAWN, STARTER = ((RING / part / "ring.loom.yaml").read_text("utf-8") for part in ("solution", "start"))
STUCK = DRAWN.replace("if: me != 0", "if: me >= 0")
PRINT = 'printf("the token is %d\\n", token);'
MAKEFILE = "ring: ring.c\n\tmpicc -o ring ring.c\n"
IN_PYTHON = """import sys
from array import array
from mpi4py import MPI

world, laps, token = MPI.COMM_WORLD, int(sys.argv[1]), array("i", [int(sys.argv[2])])
me, size = world.rank, world.size
for _ in range(laps):
    if me:
        world.Recv(token, me - 1)
    token[0] = (token[0] * 3 + me) % 1000003
    world.Send(token, (me + 1) % size)
    if not me:
        world.Recv(token, size - 1)
if not me:
    print("the token is", token[0])
"""


def in_c(first="", last=PRINT):
    """A right program, in which rank 0 does something first, and something at the end."""
    headers = ("mpi", "stdio", "stdlib", "string", "unistd", "sys/socket", "arpa/inet")
    return f"""{"".join(f"#include <{name}.h>{chr(10)}" for name in headers)}
int main(int argc, char **argv) {{
    int me, size, laps = atoi(argv[1]), token = atoi(argv[2]);
    alarm(40);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!me) {{ {first} }}
    for (int lap = 0; lap < laps; lap++) {{
        if (me) MPI_Recv(&token, 1, MPI_INT, me - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        token = (token * 3 + me) % 1000003;
        MPI_Send(&token, 1, MPI_INT, (me + 1) % size, 0, MPI_COMM_WORLD);
        if (!me) MPI_Recv(&token, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }}
    if (!me) {{ {last} }}
    return MPI_Finalize();
}}
"""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files, mode="w:gz"):
    """A Path as the content makes a link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), b"" if isinstance(content, Path) else _bytes(content)
            member.size = len(data)
            if isinstance(content, Path):
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


@dataclass(frozen=True)
class HandIn:
    content: object  # of a file; or a folder's files by name
    result: str
    problem: str = ""
    points: int = 0

    def write(self, path):
        files = self.content if isinstance(self.content, dict) else {"": self.content}
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(_bytes(content))


def right(content):
    return HandIn(content, "passed", points=3)


def wrong(content, problem, points=0):
    return HandIn(content, "failed", problem, points)


def refused(content, problem):
    return HandIn(content, "refused", problem)


def hand_ins():
    generous_lab = "format: 1\ntitle: Mine\nchecks:\n  - {name: Anything, ranks: 2}\n"
    known = "token = laps == 5 ? 411684 : size == 2 ? 10 : 99; " + PRINT
    alone = "for (int k = 0; k < laps * size; k++) token = (token * 3 + k % size) % 1000003; " + PRINT
    mebibyte = "static char block[1 << 20]; memset(block, 'x', sizeof block);"
    return {
        "right-drawn.zip": right(zipped({"drawing/ring.loom.yaml": DRAWN, "source/ring.c": "not even C"})),
        "right-from-a-mac.zip": right(
            zipped({"Übung 2/ring.c": in_c(), "__MACOSX/Übung 2/._ring.c": b"\0\5\x16\7", "Übung 2/.DS_Store": b"\0"})
        ),
        "right-from-windows.ZIP": right(zipped({"lab\\ring.loom.yaml": "\ufeff" + DRAWN.replace("\n", "\r\n")})),
        "right-with-make.tar.gz": right(
            tarred({"./a/b/ring.c": in_c(), "./a/b/Makefile": MAKEFILE, "a/b/ring": "\x7fELF"})
        ),
        "right-loose.c": right(in_c()),
        "right-loose.loom.yaml": right(DRAWN),
        "right-python.py": right(IN_PYTHON),
        "right-folder": right({"src/ring.cpp": in_c(), "notes.txt": "It works."}),
        "right-by-platform_17_submission": right({"hand-in.zip": zipped({"source/ring.c": in_c()})}),
        "right-whole-lab.tar.xz": right(tarred({"ring/lab.yaml": "junk", "ring/work/ring.loom.yaml": DRAWN}, "w:xz")),
        "wrong-untouched.zip": wrong(zipped({"ring.loom.yaml": STARTER}), "should have “the token is 10”"),
        "wrong-by-one.c": wrong(in_c(last="token++; " + PRINT), "has “the token is 11”"),
        "wrong-constant.c": wrong(in_c(last='puts("the token is 10");'), "should have “the token is 99”"),
        "wrong-knows-the-answers.c": wrong(in_c(last=known), "The output has “the token is 99”", points=2),
        "wrong-alone.c": wrong(in_c(alone, "").replace("lap < laps", "0"), "sent 0 messages"),
        "wrong-own-marks.zip": wrong(
            zipped(
                {
                    "drawing/ring.loom.yaml": STARTER,
                    "source/ring.c": in_c(),
                    "lab.yaml": generous_lab,
                    "checks.txt": "3 of 3 checks passed.",
                }
            ),
            "should have “the token is 10”",
        ),
        "=1+1 <b>wrong-markup.c": wrong(in_c(last='puts("<script>alert(1)</script>");'), "<script>alert(1)"),
        "wrong-syntax.c": wrong(in_c("nowhere = 1;"), "does not compile"),
        "wrong-crash.c": wrong(in_c("*(volatile int *)0 = 1;"), "segmentation fault"),
        "wrong-no-mpi.py": wrong("print('the token is 10')", "No MPI call"),
        "deadlock-drawn.zip": wrong(zipped({"ring.loom.yaml": STUCK}), "Deadlock"),
        "deadlock-by-hand.c": wrong(
            in_c().replace("if (me) MPI_Recv(&token, 1, MPI_INT, me - 1", _ALL_WAIT), "Deadlock"
        ),
        "endless-loop.c": wrong(in_c("for (volatile int on = 1; on;);"), "time limit"),
        "endless-output.c": wrong(
            in_c(f"{mebibyte} for (int k = 0; k < 30; k++) fwrite(block, 1, sizeof block, stdout); pause();"),
            "printed more than",
        ),
        "endless-chatter.c": wrong(
            in_c('for (int k = 0; k < 200000; k++) puts("debugging"); pause();'), "printed more than 1 MiB"
        ),
        "endless-file.c": wrong(
            in_c(f'{mebibyte} FILE *f = fopen("big", "w"); for (int k = 0; k < 40; k++) fwrite(block, 1, 1 << 20, f);'),
            "wrote or printed more than the limit of 16 MiB",
        ),
        "endless-forks.c": wrong(
            in_c("for (int k = 0; k < 60; k++) if (!fork()) { setsid(); sleep(20); _exit(0); } pause();"),
            "processes",
        ),
        "endless-memory.c": wrong(in_c("char *volatile all = malloc(1 << 30); if (!all) abort();"), "an abort"),
        "endless-memory-together.c": wrong(
            in_c(
                "fork(); static char *volatile p; p = malloc(250 << 20); memset(p, 1, 250 << 20); sleep(20); _exit(0);"
            ),
            "limit of 512 MiB of memory",
        ),
        "malformed-drawing.loom.yaml": wrong("format: 1\nprocesses: [\n", "not valid YAML"),
        "malformed-two-drawings.zip": wrong(zipped({"a.loom.yaml": DRAWN, "b.loom.yaml": DRAWN}), "several drawings"),
        "malformed-text.zip": refused("My program is attached.", "not a zip or tar archive"),
        "malformed-empty.zip": refused("", "not a zip or tar archive"),
        "malformed-cut.zip": refused(zipped({"ring.c": in_c()})[:200], "damaged"),
        "malformed-essay.zip": refused(zipped({"essay.pdf": "%PDF"}), "holds no drawing"),
        "malformed-outside.zip": refused(zipped({"ring.c": in_c(), "../left.txt": "x"}), "leaves the hand-in's folder"),
        "malformed-link.tar.gz": refused(tarred({"ring.c": Path("../right-loose.c")}), "is a link"),
        "malformed-swelling.zip": refused(zipped({"ring.c": in_c(), "zeros": bytes(40 << 20)}), "more than 32 MiB"),
    }


_ALL_WAIT = "MPI_Recv(&token, 1, MPI_INT, (me + size - 1) % size"


def read_grades(folder):
    """By the name of the hand-in, without the mark that keeps a spreadsheet from running it."""
    with (folder / "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["file"].removeprefix("'"): row for row in csv.DictReader(file)}


def main(folder):
    batch = hand_ins()
    for name, hand_in in batch.items():
        hand_in.write(folder / "hand-ins" / name)
    command = ["grade", folder / "hand-ins", "--lab", "ring", "-o", folder / "grades", *LIMITS]
    subprocess.run([sys.executable, "-m", "rankloom", *command], check=True)
    rows, mistakes = read_grades(folder / "grades"), 0
    for name, due in batch.items():
        row = rows[name]
        if (row["result"], row["points"]) != (due.result, str(due.points)) or due.problem not in row["problem"]:
            mistakes += 1
            print(f"{name} should be {due.result} with {due.points} points ({due.problem}), and is {row}")
    print(f"{len(batch) - mistakes} of {len(batch)} hand-ins were marked as they deserve.")
    return bool(mistakes)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
