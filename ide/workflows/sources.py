"""All the files of a drawing's program, and writing them out for use without Rankloom."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from codegen.model.drawing import Drawing, Language
from codegen.storage.attachments import attachment_path, read_attached_files
from codegen.storage.files import DrawingFile
from codegen.targets.generate import Generated, generate
from groundwork.errors import UserError
from groundwork.files import write_atomically
from groundwork.findings import Place
from tracer.runs import RunFolder


@dataclass(frozen=True)
class Written:
    files: list[Path] = field(default_factory=list)
    kept: dict[Path, Path] = field(default_factory=dict)  # where a file that was in the way is now


@contextmanager
def located_in(source: DrawingFile | None) -> Iterator[None]:
    """Give the faults raised in the block their lines in the drawing's file."""
    try:
        yield
    except UserError as error:
        if source:
            error.findings = tuple(map(source.locate, error.findings))
        raise


def attachments_folder(base: Path | None, source: DrawingFile | None) -> Path | None:
    """The copy of a drawing in a run has its files among that run's sources."""
    if base and source:
        run = RunFolder(base)
        if source.path == run.drawing and run.manifest_file.is_file() and run.sources.is_dir():
            return run.sources
    return base


def program_files(drawing: Drawing, generated: Generated, base: Path | None) -> dict[str, bytes]:
    # Upper and lower case are one on many disks.
    taken = {name.casefold() for name in generated.files}
    for index, name in enumerate(drawing.files):
        if attachment_path(name).partition("/")[0].casefold() in taken:
            message = f"The listed file '{name}' has the name of a file that is generated."
            raise UserError(message, "Rename it.", Place(key=f"files.{index}"))
    return {name: text.encode() for name, text in generated.files.items()} | read_attached_files(drawing, base)


def write_sources(source: DrawingFile, folder: Path, language: Language | None, plain: bool) -> Written:
    """A file of the same name that differs may have been edited by hand, so it is renamed and not overwritten."""
    drawing = source.drawing
    with located_in(source):
        generated = generate(drawing, language or drawing.language, plain=plain)
        files = program_files(drawing, generated, attachments_folder(source.path and source.path.parent, source))
    if folder.exists() and not folder.is_dir():
        raise UserError("This is a file, not a folder.", "Name a folder for the sources.", Place(str(folder)))
    written = Written()
    for name, content in files.items():
        path = folder / name
        written.files.append(path)
        if path.is_file():
            if path.stat().st_size == len(content) and path.read_bytes() == content:
                continue
            spares = (path.with_name(f"{path.name}.~{number}~") for number in count(1))
            written.kept[path] = path.rename(next(spare for spare in spares if not spare.exists()))
        write_atomically(path, content)
    return written
