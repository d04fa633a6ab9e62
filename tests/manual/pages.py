"""The manual's pages, and the blocks of code in them."""

import re

from tests.support import ROOT

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.M | re.S)
