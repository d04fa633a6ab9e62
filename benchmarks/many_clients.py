"""A class presses Run together: many clients against the throw-away cluster, each of which must get its own results.

Every client is a `rankloom run` of its own, with its own folders, login and source. They share the one account.
Run it from the top of the repository, after scripts/test has fetched the cluster: python -m benchmarks.many_clients
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from tests.cluster import running_cluster
from tracer.store import load_trace

SOURCE = """#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int rank, given = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank) {
        if (fscanf(fopen("given.txt", "r"), "%d", &given) != 1) return 1;
        MPI_Send(&given, 1, MPI_INT, 0, CLIENT, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&given, 1, MPI_INT, 1, CLIENT, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("client %d got %d\\n", CLIENT, given);
        fprintf(fopen("result.txt", "w"), "%d", given + CLIENT);
    }
    return MPI_Finalize();
}
"""


def client(number: int, top: Path, hosts: Path, host: str) -> tuple[float, str]:
    """The seconds that it took, and what was wrong with its results."""
    home = top / f"client{number}"
    (home / "code").mkdir(parents=True)
    (home / "code/main.c").write_text(SOURCE.replace("CLIENT", str(number)))
    (home / "code/given.txt").write_text(str(1000 * number))
    folders = {f"XDG_{kind}_HOME": str(home / kind.lower()) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    began, run = time.monotonic(), home / "run"
    done = subprocess.run(
        [sys.executable, "-m", "rankloom", "run", "main.c", "-n", "2", "--on", host, "-o", str(run)],
        cwd=home / "code",
        env=os.environ | folders | {"RANKLOOM_HOSTS": str(hosts)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    seconds = time.monotonic() - began
    if done.returncode:
        return seconds, f"exit code {done.returncode}: {done.stderr.strip()}"
    got = done.stdout, (run / "files/result.txt").read_text(), load_trace(run).messages.tag.tolist()
    own = f"client {number} got {1000 * number}\n", str(1001 * number), [number]
    return seconds, "" if got == own else f"it got {got}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=30)
    parser.add_argument("--on", default="slurm", choices=("slurm", "sge", "pbs"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        (top / "cluster").mkdir()
        with running_cluster(top / "cluster") as cluster, ThreadPoolExecutor(options.clients) as pool:
            hosts, numbers = cluster.folder / "hosts.toml", range(1, options.clients + 1)
            results = list(pool.map(lambda number: client(number, top, hosts, options.on), numbers))
            left = [*cluster.leftovers(), *(path.name for path in cluster.home.glob("rankloom/jobs/*"))]
    faults = [f"client {number}: {fault}" for number, (_, fault) in zip(numbers, results, strict=True) if fault]
    times = [seconds for seconds, _ in results]
    print(f"{len(results) - len(faults)} of {len(results)} clients got their own output, file and trace")
    print(f"first {min(times):.0f} s, median {median(times):.0f} s, last {max(times):.0f} s")
    print(*faults, f"left on the cluster: {', '.join(left) or 'nothing'}", sep="\n")
    return bool(faults or left)


if __name__ == "__main__":
    sys.exit(main())
