"""The examples that ship with Rankloom: drawings, and in sources/ a folder for each program written by hand.

The first line of a drawing, or of a folder's main or only source, is a comment that says what it shows.
"""

from dataclasses import dataclass
from pathlib import Path

from codegen.storage.files import SUFFIX, drawing_stem
from groundwork.errors import UserError, did_you_mean
from groundwork.files import read_text


@dataclass(frozen=True)
class Example:
    name: str
    summary: str
    path: Path

    @property
    def is_drawing(self) -> bool:
        return not self.path.is_dir()

    @property
    def files(self) -> list[Path]:
        """Of an example in sources."""
        return _files_in(self.path)


def _files_in(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if path.is_file()), key=lambda path: (path.stem != "main", path))


def all_examples() -> list[Example]:
    """The drawings, and then the sources."""
    folders = sorted(path for path in Path(__file__).with_name("sources").iterdir() if path.is_dir())
    return list_examples() + [
        Example(folder.name, read_text(files[0]).partition("\n")[0].strip('/*#!" '), folder)
        for folder in folders
        if (files := _files_in(folder))
    ]


def list_examples() -> list[Example]:
    """The drawings."""
    return sorted(
        (
            Example(drawing_stem(path), read_text(path).partition("\n")[0].lstrip("# "), path)
            for path in Path(__file__).parent.glob(f"*{SUFFIX}")
        ),
        key=lambda example: example.name,
    )


def find_example(name: str) -> Example:
    examples = {example.name: example for example in all_examples()}
    if name not in examples:
        advice = did_you_mean(name, examples, f"Choose one of: {', '.join(examples)}.")
        raise UserError(f"There is no example '{name}'.", advice)
    return examples[name]
