"""What probes cost: dormant against none, and a search against tracing every function.

It needs MPI, and valgrind for the counts of instructions.
"""

import os
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from groundwork.progress import Progress
from groundwork.words import format_bytes
from ide.workflows.own_code.running import Launch, SourcesRequest, run_sources
from ide.workflows.probing.searching import SearchAlong, SearchSettings
from remote.building.compiling import SITE_FLAGS
from remote.building.probe_flags import ENTRIES
from remote.job import Observer, Recording
from tracer.monitor import library_sources

SOURCE = Path(__file__).parent / "programs" / "callers.c"
PAIRS, SHORT, TRACED_ROUNDS, SEARCHED_SECONDS = 250, 20, 100, 6
# Where the code happens to lie changes its speed by more than the probes do, so each build comes in several layouts.
LAYOUTS = [[f"-falign-functions={size}", f"-falign-loops={loops}"] for size in (16, 32, 64) for loops in (8, 16)]


def dormant(folder: Path, title: str, flags: list[str]) -> float:
    """Gives the seconds of a round."""
    # With the library loaded, the entries are rewritten as in a traced run.
    traced = os.environ | {"LD_PRELOAD": str(folder / "librankloom.so"), "RANKLOOM_RAW": str(folder)}
    for number, layout in enumerate(LAYOUTS):
        for name, entries in (("none", []), ("dormant", [ENTRIES])):
            words = ["cc", "-O2", *SITE_FLAGS, *flags, *layout, *entries, SOURCE, "-o", folder / f"{name}{number}"]
            subprocess.run(words, check=True)

    def seconds(name: str) -> float:
        return float(subprocess.check_output([folder / name, str(SHORT)], env=traced).split()[0])

    def instructions(name: str, rounds: int) -> int:
        words = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
        said = subprocess.run([*words, folder / name, str(rounds)], env=traced, capture_output=True, text=True).stderr
        return int(re.search(r"I +refs: +([\d,]+)", said)[1].replace(",", ""))

    chance, ratios, plain = random.Random(1), [], []
    for pair in range(PAIRS):
        taken = {name: seconds(f"{name}{pair % len(LAYOUTS)}") for name in chance.sample(["none", "dormant"], 2)}
        ratios.append(taken["dormant"] / taken["none"] - 1)
        plain.append(taken["none"] / SHORT)
    medians = sorted(median(chance.choices(ratios, k=PAIRS)) for _ in range(400))
    line = f"{title}: dormant probes add {median(ratios):+.2%} of time (95%: {medians[10]:+.2%} to {medians[-11]:+.2%})"
    if shutil.which("valgrind"):
        none, probes = (instructions(f"{name}0", 10) - instructions(f"{name}0", 0) for name in ("none", "dormant"))
        calls = (probes - none) / 10  # each has one instruction more
        line += f", {probes / none - 1:+.2%} of instructions; {calls / median(plain) / 1e6:.0f} million calls a second"
    print(line, flush=True)
    return median(plain)


class Searching(Observer):
    def __init__(self) -> None:
        self.along = SearchAlong(SearchSettings(window=0.5), lambda _: None)

    def following(self, run, _ranks) -> None:
        self.along.follow(run)


def measured(folder: Path, rounds: int, flags: list[str], observer: Observer, **how) -> tuple[float, int]:
    """The CPU seconds of a round, and the bytes of the stored trace and search."""
    launch = Launch(1, folder=folder / "run", **how)
    request = SourcesRequest([SOURCE], launch, folder, [str(rounds)], ["-DWITH_MPI", *flags])
    result = run_sources(request, observer, Progress())
    assert result.manifest.status == "succeeded" and (not result.trace or result.trace.complete), result.manifest
    stored = [*result.folder.trace.glob("*"), *result.folder.path.glob("search.json")]
    return float(result.folder.stdout.read_text().split()[0]) / rounds, sum(path.stat().st_size for path in stored)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in library_sources().items():
            (folder / file).write_bytes(content)
        subprocess.run(["sh", "build.sh"], cwd=folder, check=True, env=os.environ | {"RANKLOOM_CFLAGS": "-O0"})
        dormant(folder, "As the compiler inlines", ["-DWHOLE="])
        rounds = round(SEARCHED_SECONDS / dormant(folder, "With no inlining", []))

        before = measured(folder, rounds // 4, [], Observer(), trace=False)[0]
        probed, data = measured(folder, rounds, [], searching := Searching(), recording=Recording(probes="on"))
        outcome = searching.along.outcome()
        bare = (before + measured(folder, rounds // 4, [], Observer(), trace=False)[0]) / 2
        full, full_data = measured(folder, TRACED_ROUNDS, ["-DMARKED"], Observer())
        print(f"\n{'':24}{'time':>8}  stored for {rounds:,} rounds")
        print(f"{'untraced':24}{1:8.2f}  nothing")
        scaled = format_bytes(full_data * rounds / TRACED_ROUNDS)
        print(f"{'traced in full':24}{full / bare:8.2f}  {scaled} (from {TRACED_ROUNDS} rounds)")
        print(f"{'probed by the search':24}{probed / bare:8.2f}  {format_bytes(data)}")
        print(f"\n{outcome.conclusions[0]}\n{outcome.expense}")


if __name__ == "__main__":
    main()
