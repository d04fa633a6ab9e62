"""What the manual points at exists: pages, headings, pictures, commands and options."""

import re

import pytest
import typer

from rankloom.cli import app
from tests.manual.pages import PAGES, text_of

PROGRAM = typer.main.get_command(app)


def prose_of(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]+))?\)", prose_of(page)):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.is_file(), file
        assert not anchor or anchor in anchors(target.stem), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(re.findall(r"^\| \[.*?\]\(docs/(.*?)\.md\)", text_of("README"), re.M)) == set(PAGES) - {"README"}


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_that_are_named_have_those_options(page):
    for line in re.findall(r"(?:`|^    )rankloom ([a-z][^`\n]*)", prose_of(page), re.M):
        command, words = PROGRAM, line.partition(" -- ")[0].partition("[-- ")[0].split()
        assert words[0] in command.commands, line
        while words and words[0] in getattr(command, "commands", ()):
            command, words = command.commands[words[0]], words[1:]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(words))) <= known | {"--help"}, line
