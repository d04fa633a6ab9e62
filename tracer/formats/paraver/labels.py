"""The names in a Paraver trace's .pcf and .row files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from groundwork.errors import UserError
from groundwork.progress import Progress
from tracer.formats.source import Source, decoded

_MOST_LINES = 2_000_000
_NUMBERED = re.compile(r"(\d{1,18})\s+(.*)")


@dataclass
class Labels:
    states: dict[int, str] = field(default_factory=dict)
    types: dict[int, str] = field(default_factory=dict)
    values: dict[int, dict[int, str]] = field(default_factory=dict)  # by type
    nodes: list[str] = field(default_factory=list)


def label_files(path: Path) -> tuple[Path, Path]:
    stem = Path(path.name.removesuffix(".gz") or path.name).stem
    pcf, row = (path.with_name(f"{stem}.{suffix}") for suffix in ("pcf", "row"))
    return _or_packed(pcf), _or_packed(row)


def _or_packed(path: Path) -> Path:
    packed = path.with_name(f"{path.name}.gz")
    return packed if not path.exists() and packed.exists() else path


def read_labels(source: Source) -> Labels:
    labels, (pcf, row) = Labels(), label_files(source.path)
    section, values = "", dict[int, str]()
    for line in _lines(source, pcf):
        if not (found := _NUMBERED.fullmatch(line)):
            if line.isupper() and " " not in line:
                section, values = line, values if line == "VALUES" else {}
        elif section == "STATES":
            labels.states[int(found[1])] = found[2]
        elif section == "VALUES":
            values[int(found[1])] = found[2]
        elif section == "EVENT_TYPE" and (kind := _NUMBERED.fullmatch(found[2])):
            labels.types[int(kind[1])], labels.values[int(kind[1])] = kind[2], values
    if not pcf.is_file():
        source.notes.append(f"{pcf.name} is not beside the trace, so only Extrae's usual names are known.")
    for line in _lines(source, row):
        if line.startswith("LEVEL "):
            section = line
        elif section.startswith("LEVEL NODE"):
            labels.nodes.append(line[:200])
    return labels


def _lines(source: Source, path: Path) -> Iterator[str]:
    """A fault in these files costs only names."""
    if not path.is_file():
        return
    file = Source(path, Progress())
    try:
        for number, block in file.lines():
            source.progress.raise_if_cancelled()
            if number > _MOST_LINES:
                file.broke(f"line {number:,}", "it is too long")
                break
            yield from (decoded(line) for line in map(bytes.strip, block.split(b"\n")) if line)
    except (OSError, UserError):
        source.notes.append(f"{path.name} cannot be read, so names are missing.")
    if file.fault:
        source.notes.append(f"{path.name} breaks at {file.fault}. Names are missing.")
