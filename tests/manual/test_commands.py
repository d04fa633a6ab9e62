"""Every `sh` block of the manual runs. Each page starts in a folder with the files that its reader would have."""

import gzip
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from codegen.examples import find_example
from ide.workflows.labs.library import shipped_labs
from tests.manual.pages import PAGES, blocks
from tests.rankloom.command import Shell
from tests.sshd import hosts_toml
from tests.support import mpi_environment, need
from tests.tracer.formats.other_tools import paje, paraver

PLAIN = '#include <stdio.h>\nint main(void) { puts("done"); }\n'
PARALLEL = """#include <mpi.h>
int main(void)
{
    MPI_Init(0, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""
FILES = {
    **dict.fromkeys(("main.c", "my_program.c", "ring.c", "sum.c", "solve.c", "project/main.c"), PARALLEL.encode()),
    "plain.c": PLAIN.encode(),
    "solver.c": b"int solve(void) { return 0; }\n",
    "input.txt": b"1\n",
    "epoch.prv.gz": gzip.compress(paraver()),
    "before.trace": paje(),
    "after.trace": paje(rounds=2),
}
RUN = "rankloom run heat.loom.yaml -n 4 -o run"
DONE_BEFORE = {
    "findings": ["rankloom run sum.c -n 4 -o odd-run"],
    "own-code": ["mpicc main.c -o app"],
    "replay": [RUN],
    "views": [RUN],
    "reports": [RUN, "rankloom scale farm.loom.yaml -n 2,3 --simulate -o study"],
}
FINDS_A_FAULT = ("rankloom check stuck", "rankloom lab check")
ADDRESS, JOB = "ada@login.example.edu --set modules=openmpi", "3f9a1c07"


class Reader:
    """Types each line as it stands, but for the cluster's address, a job's id, and fewer repeats in a study."""

    def __init__(self, home, login):
        self.home, self.folder, self.login, self.job = home, home, login, JOB

    def type(self, line):
        words = shlex.split(line.replace(ADDRESS, self.login).replace(JOB, self.job), comments=True)
        match words:
            case ["cd", folder]:
                self.folder /= folder
            case ["rankloom", "open", *_]:
                pass  # it would wait for a person; tests/ide opens the same kinds of path
            case ["rankloom", "hosts", "take", *rest]:
                Shell(self.folder)(*words[1:], "--user=ada", "--yes", RANKLOOM_HOSTS=self.home / "student.toml")
            case ["rankloom", "scale", *rest]:
                Shell(self.folder)("scale", "--repeats=1", *rest)
            case ["rankloom", *rest]:
                done = Shell(self.folder)(*rest, code=int(line.startswith(FINDS_A_FAULT)))
                self.job = done.stdout.strip() if "--detach" in rest else self.job
            case _:
                subprocess.run(words, cwd=self.folder, env=mpi_environment(), check=True)


def furnish(folder, text):
    for name, content in FILES.items():
        if Path(name).parts[0] in text:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
    for name in ("ring", "heat", "farm"):
        if f"new {name}.loom.yaml" not in text:
            shutil.copy(find_example(name).path, folder)
    if "late.c" in text:
        (folder / "late.c").write_text(blocks("tutorial", "c")[0])
    if "hand-ins" in text:
        shutil.copytree(shipped_labs()["halo"] / "solution", folder / "hand-ins/first")


def host_for(text, request):
    """Writes the hosts file, and gives what stands in for the address in `hosts add`."""
    file = Path(os.environ["RANKLOOM_HOSTS"])
    if "hosts share" in text:  # which logs in nowhere
        file.write_text(hosts_toml("campus", {"address": "login.example.edu"}))
    elif "campus" in text:
        settings = request.getfixturevalue("cluster").settings("slurm")
        if ADDRESS in text:
            given = (f"--set={key}={settings[key]}" for key in ("port", "key", "known_hosts", "poll_interval"))
            return shlex.join([f"{settings['user']}@{settings['address']}", *given])
        file.write_text(hosts_toml("campus", settings))
    return ""


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_the_commands_of_a_page_run(page, tmp_path, monkeypatch, request):
    need("mpicc", "mpiexec")
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    scripts = ["\n".join(DONE_BEFORE.get(page, [])), *blocks(page, "sh")]
    text, folder = "\n".join(scripts), tmp_path / "work"
    if "qemu-ppc" in text:
        need("powerpc-linux-gnu-gcc", "qemu-ppc")
    folder.mkdir()
    furnish(folder, text)
    reader = Reader(folder, host_for(text, request))
    for script in scripts:
        reader.folder = folder
        for line in script.splitlines():
            reader.type(line)
    for output in (words[words.index("-o") + 1] for words in map(str.split, text.splitlines()) if "-o" in words):
        assert (folder / output).exists()
