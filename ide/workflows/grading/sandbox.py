"""The bubblewrap command: no network, no other process, and of the files only the system's, MPI's and Rankloom's."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from groundwork.files import MEBIBYTE
from ide.workflows.grading.limits import NOBODY, Limits
from ide.workflows.labs.library import SHIPPED

FOLDER, BUILDS = "/tmp/grading", "/tmp/builds"  # within the sandbox
ROOT = Path(__file__).parents[3]

_PACKAGES = ("groundwork", "tracer", "codegen", "remote", "viz", "ide", "rankloom")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/sys/devices/system")
_OWN_ROOM, _SHARED_MEMORY = 16 * MEBIBYTE, 128 * MEBIBYTE


@dataclass(frozen=True)
class Sandbox:
    program: str
    shown: tuple[Path, ...]
    hidden: tuple[Path, ...]  # even where they lie within what is shown
    user: int | None  # whom root becomes; anyone else gets a user namespace

    def command(self, limits: Limits, builds: Path, may_build: bool) -> list[str]:
        words = [self.program, "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        words += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
        words += ["--unshare-user"] if self.user is None else ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        words += ["--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"]
        for path, size in (("/tmp", limits.disk + _OWN_ROOM), ("/dev/shm", _SHARED_MEMORY)):
            words += ["--perms", "1777", "--size", str(size), "--tmpfs", path]
        mounts, masks = self._mounts()
        words += [*mounts, "--bind" if may_build else "--ro-bind", str(builds), BUILDS]
        for path in (*masks, "/dev", "/"):  # each would be memory to write to without a limit
            words += ["--remount-ro", path]
        return [*words, "--chdir", "/", "--"]

    def _mounts(self) -> tuple[list[str], list[str]]:
        """The outer first, so that Python can be shown within a home that is hidden."""
        places = dict.fromkeys(self.shown, True) | dict.fromkeys(self.hidden, False)
        words, masks = [], []
        for path in sorted(places, key=lambda path: len(path.parts)):
            in_sight = next((places[parent] for parent in path.parents if parent in places), False)
            if places[path] and not in_sight:
                for parent in reversed(path.parents[:-1]):  # bubblewrap would make them for their owner alone
                    words += ["--dir", str(parent)]
                words += ["--ro-bind", str(path), str(path)]
            elif in_sight and not places[path]:
                words += ["--tmpfs", str(path)]
                masks.append(str(path))
        return words, masks


def sandboxes(program: str, tools: Iterable[Path], secrets: Iterable[Path]) -> list[Sandbox]:
    """The ways to try, the best first. `tools` are folders that building and running need."""
    packages = [Path(entry) for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    needed = [
        *map(Path, (*_SYSTEM, sys.prefix, sys.base_prefix)),
        *packages,
        *(ROOT / name for name in _PACKAGES),
        *tools,
    ]
    own = [getattr(platformdirs, f"user_{kind}_path")("rankloom") for kind in ("data", "cache", "config", "state")]
    shown = _with_real_paths(path for path in needed if path != Path("/"))
    hidden = set(_with_real_paths([Path.home(), SHIPPED, *own, *secrets])) - {Path("/")}
    # A folder that is shown under a link's name has what is hidden under that name too.
    for path in shown:
        real = path.resolve()
        hidden |= {path / each.relative_to(real) for each in hidden if each.is_relative_to(real)}
    is_root = sys.platform != "win32" and os.getuid() == 0
    return [Sandbox(program, shown, tuple(sorted(hidden)), user) for user in [NOBODY] * is_root + [None]]


def _with_real_paths(paths: Iterable[Path]) -> tuple[Path, ...]:
    folders = [Path(os.path.normpath(path.absolute())) for path in paths if os.path.isdir(path)]  # noqa: PTH112
    return tuple(dict.fromkeys([*folders, *(path.resolve() for path in folders)]))
