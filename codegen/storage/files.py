"""Loading and saving drawings."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from codegen.model.drawing import Drawing
from codegen.storage.emitter import map_lines
from codegen.storage.nodes import Node, parse_nodes
from codegen.storage.outline import outline
from codegen.storage.patcher import patch
from codegen.storage.reader import Reader, Spot
from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_text, write_atomically
from groundwork.findings import Finding

SUFFIX = ".loom.yaml"
MAX_BYTES = MEBIBYTE // 2


@dataclass(frozen=True)
class DrawingFile:
    drawing: Drawing
    text: str
    path: Path | None
    root: Node
    written_ids: frozenset[str]
    lines: Mapping[Spot, int]
    literal_lines: frozenset[int]

    def locate(self, finding: Finding) -> Finding:
        """The finding with the file and line of its place in the drawing."""
        where = finding.where
        if where.file:
            return finding
        keys = (where.key, where.key and where.key.split(".")[0], None)
        line = next(filter(None, (self.lines.get((where.process, where.step, key)) for key in keys)), None)
        if line and where.step_line and line in self.literal_lines:
            line += where.step_line - 1
        return replace(finding, where=replace(where, file=str(self.path) if self.path else None, line=line))


def drawing_stem(path: Path) -> str:
    return path.stem.removesuffix(".loom")


def load_drawing(path: Path) -> DrawingFile:
    return parse_drawing(read_text(path, MAX_BYTES), str(path))


def parse_drawing(text: str, name: str = "") -> DrawingFile:
    """`name` is the file that the text came from, if any."""
    path = Path(name) if name else None
    root = parse_nodes(_with_line_feeds(text), name or None)
    reader = Reader(root, name or None)
    drawing = reader.drawing(drawing_stem(path) if path else Drawing().name)
    return DrawingFile(
        drawing, text, path, root, frozenset(reader.written_ids), reader.lines, frozenset(reader.literal_lines)
    )


def render_drawing(drawing: Drawing, like: DrawingFile | None = None) -> str:
    """The text of the drawing's file. Comments and all that did not change are kept from `like`."""
    wanted = outline(drawing, like.written_ids if like else ())
    if like:
        before = outline(like.drawing, like.written_ids)
        if wanted == before:
            return like.text
        text = patch(_with_line_feeds(like.text), like.root, before, wanted)
        with suppress(UserError):  # YAML has styles that defeat patching; the drawing matters more than its looks
            patched = parse_drawing(text, str(like.path or ""))
            if outline(patched.drawing, like.written_ids) == wanted:
                return text.replace("\n", "\r\n") if "\r\n" in like.text else text
    return "\n".join(map_lines(wanted, 0)) + "\n"


def save_drawing(drawing: Drawing, path: Path, like: DrawingFile | None = None) -> DrawingFile:
    text = render_drawing(drawing, like)
    if len(text.encode()) > MAX_BYTES:
        message = f"The drawing is larger than the limit of {MAX_BYTES // 1024} KiB."
        raise UserError(message, "Move long code into files of its own, and list them under 'files'.")
    saved = parse_drawing(text, str(path))  # never write what would not open again
    write_atomically(path, text)
    return saved


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
