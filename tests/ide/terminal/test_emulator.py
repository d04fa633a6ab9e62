import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ide.terminal.emulator import Emulator
from ide.terminal.screen import SCROLL_BACK


def shown(*pieces, columns=10, rows=3):
    emulator = Emulator(columns, rows, lambda _: None)
    for piece in pieces:
        emulator.take(piece.encode() if isinstance(piece, str) else piece)
        emulator.work(60)
    return emulator.screen


def lines(screen):
    return [screen.text((n, 0), (n, screen.columns)) for n in range(screen.scrolled, screen.scrolled + screen.lines)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\r\n\x1b[?1049hvim\x1b[?1049lb", ["a", "b", ""]),
        ("a\r\nb\r\nc\x1b[2S", ["c", "", ""]),
        ("a\r\nb\r\nc\x1b[1;2r\x1b[T", ["", "a", "c"]),
        ("a\x1b[3Hc\x1b[H\x1b[M", ["", "c", ""]),
        ("-\x1b[4b\x1b(0lqk\x1b(Bq", ["-----┌─┐q", "", ""]),
        ("a\x1bPzz\x1b\\\x1b[0%m\x1b]52;c;eA==\x07\x1b[>4;2m\x1b[?4m\x1b[2 qb", ["ab", "", ""]),
        ("e\u0301 漢\u200d字x", ["é 漢字x", "", ""]),
        ("\x1b7ab\x1b8c\x1b8d", ["db", "", ""]),
    ],
)
def test_commands_of_xterm_whole_and_byte_by_byte(text, expected):
    assert lines(shown(text)) == lines(shown(*(bytes([byte]) for byte in text.encode()))) == expected


def test_colours():
    row = shown("\x1b[>4;2m\x1b[31ma\x1b[38;5;208mb\x1b[38:2::1:2:3mc\x1b[44m\x1b[K").row(0)
    assert [(row[x].fg, row[x].underscore) for x in range(3)] == [("red", False), ("ff8700", False), ("010203", False)]
    assert row[9].bg == "blue"


def test_a_folded_line_is_copied_whole_and_survives_resizing():
    screen = shown("one\r\n0123456789abc\r\nlast")
    screen.resize(2, 5)
    screen.resize(4, 10)
    assert (screen.text((0, 0), (3, 10)), screen.cursor.y) == ("one\n0123456789abc\nlast", 3)


def test_a_flood_leaves_its_last_lines():
    screen = shown("".join(f"{n}\r\n" for n in range(100_000)))
    kept = screen.text((screen.first_row, 0), (screen.scrolled + 1, 10)).split()
    assert kept == [str(n) for n in range(100_000 - SCROLL_BACK - 2, 100_000)]


commands = st.builds(
    "\x1b[{}{}{}".format,
    st.sampled_from(["", "?"]),
    st.lists(st.sampled_from(["", "0", "1", "3", "6", "7", "99", "1049"]), max_size=3).map(";".join),
    st.sampled_from("@ABCDEFGHJKLMPSTXZ`bcdfghlmnrsu"),
)
sizes = st.tuples(st.integers(2, 6), st.integers(10, 14))


@settings(max_examples=60)
@given(st.lists(commands | sizes | st.text("a漢\u0301\r\n\t\b\x1bMc78", max_size=12)))
def test_the_cursor_stays_on_the_screen(steps):
    emulator = Emulator(10, 3, lambda _: None)
    screen = emulator.screen
    for step in steps:
        screen.resize(*step) if isinstance(step, tuple) else emulator.take(step.encode())
        emulator.work(60)
        assert 0 <= screen.cursor.x <= screen.columns and 0 <= screen.cursor.y < screen.lines
