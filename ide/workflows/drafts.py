"""Copies of unsaved work, from which it is recovered after a crash."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_state_path
from pydantic import TypeAdapter, ValidationError

from codegen.model.drawing import Drawing
from codegen.storage.files import DrawingFile, parse_drawing, render_drawing
from groundwork.errors import UserError
from groundwork.files import read_versioned_json, write_versioned_json
from groundwork.findings import Place
from ide.workflows.own_code.source_files import Sources

_FORMAT = 1


@dataclass(frozen=True)
class Draft:
    drawing: Drawing
    source: DrawingFile | None  # as it was last opened or saved
    path: Path | None  # where Save writes


@dataclass(frozen=True)
class SourcesDraft:
    sources: Sources
    texts: Mapping[Path, str]  # of the files with unsaved changes
    stored: Mapping[Path, str]  # their bytes on disk when last read or saved, as Latin-1


_SOURCES_DRAFT = TypeAdapter(SourcesDraft)


def drafts_folder() -> Path:
    return user_state_path("rankloom", appauthor=False) / "drafts"


def write_draft(file: Path, draft: Draft | SourcesDraft) -> None:
    if isinstance(draft, SourcesDraft):
        write_versioned_json(file, _FORMAT, _SOURCES_DRAFT.dump_python(draft, mode="json"))
        return
    source = draft.source
    content = {
        "text": render_drawing(draft.drawing, source),
        "source_text": source.text if source else "",
        "source_path": str(source.path or "") if source else "",
        "path": str(draft.path or ""),
    }
    write_versioned_json(file, _FORMAT, content)


def read_draft(file: Path) -> Draft | SourcesDraft:
    content = read_versioned_json(file, _FORMAT, "draft")
    with suppress(ValidationError):
        return _SOURCES_DRAFT.validate_python(content)
    parts = [content.get(key) for key in ("text", "source_text", "source_path", "path")]
    if not all(isinstance(part, str) for part in parts):
        raise UserError("This draft is damaged.", "Copy what you need from it, and delete it.", Place(str(file)))
    text, source_text, source_path, path = map(str, parts)
    source = parse_drawing(source_text, source_path) if source_text else None
    return Draft(parse_drawing(text, source_path).drawing, source, Path(path) if path else None)
