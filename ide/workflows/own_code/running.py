"""Running code that was written by hand: its sources, or a program that is built already."""

import os
import posixpath
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_bytes, write_atomically
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.jobs.diagnostics import SourceLine
from ide.workflows.jobs.faults import Origins
from ide.workflows.jobs.finishing import Plan, begin_manifest, carry_out
from ide.workflows.own_code.gathering import NAMED_BYTES, UNASKED_BYTES, Gathered, plain_path, read_code
from ide.workflows.own_code.selecting import is_code, select
from ide.workflows.results import RunResult
from remote.building.standalone import is_standalone
from remote.hosts.settings import LOCAL, find_host
from remote.job import Job, Observer, Program, Recording

_LAUNCHERS = ("mpiexec", "mpirun", "orterun", "prterun", "srun")


@dataclass(frozen=True)
class Launch:
    ranks: int
    host: str = LOCAL
    folder: Path | None = None  # by default a new one in the user's data folder
    timeout: float | None = None
    trace: bool = True
    recording: Recording = field(default_factory=Recording)
    read_input: Callable[[], bytes | None] | None = None
    changes: Mapping[str, str] = field(default_factory=dict)  # to the host's job settings

    def job(self, program: Program, arguments: Sequence[str]) -> Job:
        return Job(program, self.ranks, tuple(arguments), self.timeout, self.trace, self.recording, self.read_input)


@dataclass(frozen=True)
class SourcesRequest:
    paths: Sequence[Path]  # source files, or one folder
    launch: Launch
    current: Path  # where relative paths start
    arguments: Sequence[str] = ()
    flags: Sequence[str] = ()
    program: str | None = None
    edited: Mapping[Path, bytes] = field(default_factory=dict)  # unsaved files, which count in place of the disk's
    input_file: Path | None = None
    has_ranks: bool = True  # whether their number was chosen; a program without MPI needs none


def split_words(text: str, what: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise UserError(f"The {what} end within quotes, or with a backslash.", "Write them as in a shell.") from None


def no_ranks() -> UserError:
    return UserError("The number of ranks is missing.", "Give it as in -n 4.")


def run_sources(request: SourcesRequest, observer: Observer, progress: Progress) -> RunResult:
    """Blocks until the run has ended. A faulty request raises UserError before anything is written."""
    launch, host = request.launch, find_host(request.launch.host, request.launch.changes)
    progress.report("Reading the sources")
    paths = [plain_path(request.current / path) for path in request.paths]
    selected = select(paths, request.program, lambda path: read_code(path, request.edited))
    gathered = Gathered(selected, request.current, request.edited)
    arguments, flags = (tuple(map(gathered.argument, words)) for words in (request.arguments, request.flags))
    gathered.finish()
    root = gathered.root

    def named(place: Path) -> str:
        return place.relative_to(root).as_posix()

    program = Program(
        selected.name,
        selected.language,
        {named(place): content for place, content in gathered.contents.items()},
        tuple(map(named, selected.sources)),
        flags,
        selected.recipe,
        named(selected.home),
        request.program,
        tuple(sorted(map(named, gathered.folders | {place.parent for place in gathered.too_large}))),
        {named(place): str(real) for place, real in gathered.too_large.items() if host.is_local},
    )
    if is_standalone(program, host):
        if launch.ranks > 1:
            observer.notice("This program uses no MPI, so it runs as one process.")
        launch = replace(launch, ranks=1)
    elif not request.has_ranks:
        raise no_ranks()
    if request.input_file:
        pieces = iter([read_bytes(request.current / request.input_file, NAMED_BYTES)])
        launch = replace(launch, read_input=lambda: next(pieces, b""))
    job = launch.job(program, arguments)
    manifest = begin_manifest(job, host)
    manifest.sources, manifest.program = (
        [named(path) for path in paths if path.is_relative_to(root)],
        request.program or "",
    )
    manifest.arguments, manifest.flags = _storable(arguments), _storable(flags)
    originals = {named(place): real for place, real in gathered.origins.items()}
    origins = _origins(originals, program.folder, request)
    result = carry_out(
        Plan(job, host, manifest, origins, launch.folder, [*paths, *gathered.origins.values()]), observer, progress
    )
    if left := [real.name for real in gathered.too_large.values() if not host.is_local]:
        note = (
            f"Too large to come along: {', '.join(left[:5])}{', ...' * (len(left) > 5)}. The limit is "
            f"{UNASKED_BYTES // MEBIBYTE} MiB, or {NAMED_BYTES // MEBIBYTE} MiB for files that the code or the "
            "arguments name. Copy larger ones to the host, and name them by their absolute path."
        )
        result = replace(result, notes=[note, *result.notes])
    return replace(result, originals=originals)


def run_command(
    command: Sequence[str], current: Path, launch: Launch, observer: Observer, progress: Progress
) -> RunResult:
    """Run a program of the host in the current folder, or at home on a host that has no such folder."""
    name = PurePosixPath(command[0]).name
    if name.partition(".")[0] in _LAUNCHERS:
        raise UserError(f"Rankloom calls {name} itself.", "Give only the program, as in: rankloom trace -n 4 -- ./app")
    script = next((PurePosixPath(word).stem for word in command[:2] if word.endswith((".py", ".sh"))), None)
    host = find_host(launch.host, launch.changes)
    job = launch.job(
        Program(_storable([script or name])[0], "c", {}, (), recipe="command", folder=current.as_posix()), command
    )
    manifest = begin_manifest(job, host)
    manifest.language, manifest.command = "any", _storable(command)

    def of_line(source: SourceLine) -> Place | None:
        path = plain_path(current / source.file)
        mine = path.is_relative_to(current) and "site-packages" not in path.parts and not source.file.startswith("<")
        return Place(str(path.relative_to(current)), source.line) if mine else None

    inputs = [current, *(current / word for word in command if os.path.exists(current / word))]  # noqa: PTH110
    result = carry_out(
        Plan(job, host, manifest, Origins(of_line, by_hand=True), launch.folder, inputs), observer, progress
    )
    if result.trace and host.is_local:
        _keep_called_sources(map(str, set(result.trace.sites.file)), current, result.folder.sources)
    return result


def _storable(words: Sequence[str]) -> list[str]:
    return [os.fsencode(word).decode(errors="replace") for word in words]


def _keep_called_sources(names: Iterable[str], current: Path, folder: Path) -> None:
    for path in map(Path, names):
        if is_code(path) and not path.is_absolute() and ".." not in path.parts:
            with suppress(UserError):
                write_atomically(folder / path, read_bytes(current / path, 4 * MEBIBYTE))


def _origins(files: Mapping[str, Path], folder: str, request: SourcesRequest) -> Origins:
    def of_line(source: SourceLine) -> Place | None:
        # A tool names a file from where it works, which under make may be any folder.
        tail = "/" + source.file.replace("../", "")
        names = [posixpath.normpath(f"{folder}/{source.file}"), source.file]
        endings = [name for name in files if f"/{name}".endswith(tail)]
        path = next((files[name] for name in names + endings * (len(endings) == 1) if name in files), None)
        if path and path.is_relative_to(request.current):
            path = path.relative_to(request.current)
        return Place(str(path), source.line) if path else None

    return Origins(of_line, by_hand=True)
