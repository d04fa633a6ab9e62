"""What a report says, whether it becomes HTML or PDF. All its strings are plain text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Literal

from PIL import Image

from groundwork.findings import Finding
from groundwork.progress import Progress
from viz.report.plot import Plot
from viz.report.png import DENSITY
from viz.views.palette import Theme

WIDTH = 960  # of a chart, in pixels. On A4 its letters are then 8 points high.
NARROW_WIDTH = 440  # on a phone
SEVERITY_WORDS = {"error": "Error", "warning": "Warning", "info": "Note"}
MOST_CHARACTERS = 2000  # of any one text but a listing

Mood = Literal["good", "doubtful", "bad"]


@dataclass(frozen=True)
class Words:
    text: str
    tone: Literal["plain", "aside", "caveat"] = "plain"


@dataclass(frozen=True)
class Tiles:
    """A few large figures."""

    figures: Sequence[tuple[str, str]]  # name and value


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    worded: Sequence[int] = (0,)  # the columns of words; the others hold numbers


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    plot: Callable[[Theme, int], Plot]  # of that width


@dataclass(frozen=True)
class Portrait:
    """A drawing, as PNG files with two pixels for each of the page's."""

    light: bytes
    dark: bytes

    @property
    def width(self) -> int:
        return Image.open(BytesIO(self.light)).width // DENSITY


@dataclass(frozen=True)
class Listing:
    title: str
    text: str


Block = Words | Tiles | Facts | Table | Chart | Portrait | Listing | Finding


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    standing: str  # how it ended, in a word or two
    mood: Mood
    subtitle: str
    sections: Sequence[Section]


def sections_of(parts: Mapping[str, Iterable[Block]], progress: Progress) -> list[Section]:
    """Those that have something to say. The work is done here, as the blocks are asked for."""
    sections = []
    for number, (title, blocks) in enumerate(parts.items()):
        progress.raise_if_cancelled()
        progress.report("Drawing the views", number / len(parts))
        if made := list(blocks):
            sections.append(Section(title, made))
    return sections


def legible(text: str, most: int | None = MOST_CHARACTERS) -> str:
    """Without characters that steer a reader, such as those that turn the writing round."""
    if most is not None and len(text) > most:
        text = text[:most] + "…"
    return "".join(
        letter if letter.isprintable() or letter == "\n" else " " if letter.isspace() else "\N{REPLACEMENT CHARACTER}"
        for letter in text
    )
