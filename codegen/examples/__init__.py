"""The drawings that ship with Rankloom. The first line of each is a comment that says what it shows."""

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


def list_examples() -> list[Example]:
    return sorted(
        (
            Example(drawing_stem(path), read_text(path).partition("\n")[0].lstrip("# "), path)
            for path in Path(__file__).parent.glob(f"*{SUFFIX}")
        ),
        key=lambda example: example.name,
    )


def find_example(name: str) -> Example:
    examples = {example.name: example for example in list_examples()}
    if name not in examples:
        advice = did_you_mean(name, examples, f"Choose one of: {', '.join(examples)}.")
        raise UserError(f"There is no example '{name}'.", advice)
    return examples[name]
