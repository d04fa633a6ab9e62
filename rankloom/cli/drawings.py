"""Commands on drawings that run nothing."""

from pathlib import Path
from typing import Annotated

import typer

from groundwork.errors import UserError
from groundwork.files import read_text, write_atomically
from groundwork.findings import Place
from rankloom.cli.opening import opened_drawing
from rankloom.cli.options import DrawingArgument, LanguageOption, chosen_language
from rankloom.cli.streams import say, show


def examples() -> None:
    """List the examples."""
    from codegen.examples import all_examples

    found = all_examples()
    width = max(len(example.name) for example in found)
    show("\n".join(f"{example.name:<{width}}  {example.summary}" for example in found))


def new(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The drawing to make, NAME.loom.yaml; for sources, a folder.")
    ],
    example_name: Annotated[str, typer.Option("--from", metavar="EXAMPLE", help="See 'rankloom examples'.")],
) -> None:
    """Start a drawing, or a folder of sources, from an example."""
    from codegen.examples import find_example
    from codegen.storage.attachments import copy_attached_files
    from codegen.storage.files import load_drawing

    example = find_example(example_name)
    if file.exists() or file.is_symlink():
        raise UserError("This exists already.", "Choose another name, or delete it first.", Place(str(file)))
    if example.is_drawing:
        write_atomically(file, read_text(example.path))
        copy_attached_files(load_drawing(example.path).drawing, example.path.parent, file.parent)
    elif [source.suffix for source in example.files] == [file.suffix]:
        write_atomically(file, read_text(example.files[0]))
    elif file.suffix in {".yaml", ".yml", *(source.suffix for source in example.files)} - {""}:
        names = ", ".join(source.name for source in example.files)
        advice = f"Name a folder, as in: rankloom new {example.name} --from {example.name}"
        raise UserError(f"The example '{example.name}' is made of sources: {names}.", advice, Place(str(file)))
    else:
        for source in example.files:
            write_atomically(file / source.name, read_text(source))
    say(f"Wrote {file}")


def generate(
    file: DrawingArgument,
    folder: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for the sources.")],
    language: LanguageOption = None,
    plain: Annotated[bool, typer.Option("--plain", help="Leave out all marks for the trace.")] = False,
) -> None:
    """Write a drawing's sources and a Makefile."""
    from ide.workflows.sources import write_sources

    written = write_sources(opened_drawing(file), folder, chosen_language(language), plain)
    for path, spare in written.kept.items():
        say(f"The earlier {path.name} was different, and is kept as {spare}")
    say(f"Wrote {', '.join(str(path.relative_to(folder)) for path in written.files)} to {folder}")
