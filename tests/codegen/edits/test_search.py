import pytest

from codegen.edits.search import MAX_HITS, search
from codegen.edits.steps import set_field
from tests.codegen.edits.drawings import SKY


@pytest.mark.parametrize(
    ("wanted", "options", "places"),
    [
        ("PART", {}, [("worker", None, "variables.part", None), ("worker", "get", None, None)]),
        ("PART", {"match_case": True}, []),
        ("up", {"whole_word": True}, [("boss", "take", "channel", None), ("worker", "give", "channel", None)]),
        ("sizeof", {}, [("worker", "move", "c", 3)]),
        ("def  norm(", {}, [(None, None, "preamble.python", 1)]),
        ("receive x from", {}, [("boss", "take", None, None)]),
        ("eps", {}, [(None, None, "parameters.eps", None)]),
        (" ", {}, []),
    ],
)
def test_text_is_found_with_its_place(wanted, options, places):
    hits = search(SKY, wanted, **options)
    assert [(hit.place.process, hit.place.step, hit.place.key, hit.place.step_line) for hit in hits] == places
    assert all(hit.line[hit.start : hit.end].lower().split() == wanted.lower().split() for hit in hits)


def test_the_hits_are_limited():
    assert len(search(set_field(SKY, "move", "c", "x;\n" * 50_000), "x")) == MAX_HITS
