"""A lab's Markdown as HTML that loads nothing: its own HTML stays text, and only the lab's own pictures are shown."""

import os
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from groundwork.files import MEBIBYTE, read_bytes, read_text
from ide.workflows.labs.lab import INSTRUCTIONS, PICTURES, Lab
from ide.workflows.labs.library import files_in
from ide.workflows.labs.reading import lies_within

_LONGEST, _LARGEST_PICTURE, _MOST_PICTURES = MEBIBYTE // 4, 8 * MEBIBYTE, 20


@dataclass(frozen=True)
class Instructions:
    html: str
    pictures: dict[str, bytes]  # by the name that the HTML has for each


def instructions_of(lab: Lab) -> Instructions:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens, pictures = markdown.parse(read_text(lab.folder / INSTRUCTIONS, _LONGEST)), dict[str, bytes]()
    own = {
        path.relative_to(lab.folder): path
        for path in files_in(lab.folder / PICTURES)
        if path.suffix.lower() in (".png", ".jpg", ".jpeg") and lies_within(path, lab.folder)
    }
    for image in (child for token in tokens for child in token.children or () if child.type == "image"):
        path = own.get(Path(os.path.normpath(unquote(str(image.attrs["src"])))))
        if path and len(pictures) < _MOST_PICTURES:
            image.attrs["src"] = name = f"picture-{len(pictures)}"
            pictures[name] = read_bytes(path, _LARGEST_PICTURE)
        else:
            image.type, image.content = "html_inline", f"[{escape(image.content or 'picture')}]"
    return Instructions(markdown.renderer.render(tokens, markdown.options, {}), pictures)
