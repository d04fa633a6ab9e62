"""The recorder for tasks: its code size, and what an event costs beside one reading of the clock.

It needs gcc-powerpc-linux-gnu, libc6-dev-powerpc-cross and qemu-user. Times under qemu are those of the emulator.
"""

import subprocess
import tempfile
from pathlib import Path

from tracer.libraries import tasks_sources

TARGETS = {"this machine": ("", []), "PowerPC under qemu": ("powerpc-linux-gnu-", ["qemu-ppc"])}
UNITS = ("rankloom_tasks", "rankloom_port_posix")
SMALL = ["-Os", "-fno-pie", "-fno-asynchronous-unwind-tables"]


def main(folder: Path) -> None:
    def output(*command: str) -> list[str]:
        return subprocess.check_output(command, cwd=folder, text=True).splitlines()

    for name, content in tasks_sources().items():
        (folder / name).write_bytes(content)
    sources, program = [f"{unit}.c" for unit in UNITS], str(Path(__file__).parent / "programs" / "events.c")
    for target, (prefix, runner) in TARGETS.items():
        print(target)
        output(f"{prefix}gcc", "-std=c99", *SMALL, "-c", *sources)
        for unit in UNITS:
            code, data, zeros = map(int, output(f"{prefix}size", f"{unit}.o")[1].split()[:3])
            print(f"  {unit + '.c, -Os':<28}{code:>7,} bytes of code{data + zeros:>6,} of data")
        output(f"{prefix}gcc", "-O2", "-static", "-pthread", "-I.", "-o", "events", program, *sources)
        (_, clock, empty), *events = (line.split("\t") for line in output(*runner, "./events"))
        print(f"  {'reading the clock':<28}{float(clock):>7,.0f} ns")
        for name, time, size in events:
            ratio, taken = float(time) / float(clock), float(size) - float(empty)
            print(f"  {name:<28}{float(time):>7,.0f} ns{ratio:>6.1f} readings{taken:>6.0f} bytes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
