import os
import stat

import pytest

from groundwork.errors import UserError
from groundwork.files import read_text, read_versioned_json, replacing, write_atomically, write_versioned_json


def refusal(action, *arguments):
    with pytest.raises(UserError) as caught:
        action(*arguments)
    (finding,) = caught.value.findings
    assert finding.advice
    return finding


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_followed_and_dropped(tmp_path, encoding):
    path = tmp_path / "größe 1.txt"
    path.write_bytes("\ufeffgröße\r\n".encode(encoding))
    assert read_text(path) == "größe\r\n"


def test_another_encoding_is_refused_at_its_line(tmp_path):
    (tmp_path / "a").write_bytes("one\ntwo\ngröße".encode("latin-1"))
    finding = refusal(read_text, tmp_path / "a")
    assert (finding.where.line, finding.message) == (3, "This line is not UTF-8 text.")


def test_what_cannot_be_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "five").write_text("12345")
    assert refusal(read_text, tmp_path / "absent").message == "There is no such file."
    assert refusal(read_text, tmp_path).message == "This is not a file."
    assert refusal(read_text, tmp_path / "pipe").message == "This is not a file."
    assert "cannot be read" in refusal(read_text, tmp_path / ("n" * 300)).message
    assert "larger than the limit" in refusal(read_text, tmp_path / "five", 4).message
    assert read_text(tmp_path / "five", 5) == "12345"


def test_a_write_that_fails_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_write_keeps_links_and_permissions_and_makes_folders(tmp_path):
    real, link = tmp_path / "new" / "real", tmp_path / "link"
    write_atomically(real, b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, "né\n")
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == ("né\n".encode(), 0o640)


def test_what_cannot_be_written(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    assert refusal(write_atomically, tmp_path / "pipe", "").message == "This is a device or a pipe."
    assert "cannot be written" in refusal(write_atomically, tmp_path / "file" / "below", "").message
    assert "cannot be written" in refusal(write_atomically, tmp_path / "folder", "").message
    assert (tmp_path / "pipe").is_fifo()
    assert len(list(tmp_path.iterdir())) == 3


def test_versioned_json_comes_back(tmp_path):
    write_versioned_json(tmp_path / "a.json", 1, {"name": "é"})
    assert read_versioned_json(tmp_path / "a.json", 2, "run") == {"format": 1, "name": "é"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 3}', "This run has format 3, and this Rankloom reads formats up to 2."),
        ('{"format": true}', "This run has no valid format version."),
        ('{"format": 0}', "This run has no valid format version."),
        ("[1]", "This run has no valid format version."),
        ('{"format": 1,', "This run is damaged: it is not valid JSON."),
        pytest.param("[" * 100_000, "This run is damaged: it is not valid JSON.", id="deep"),
    ],
)
def test_versioned_json_is_refused(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    assert refusal(read_versioned_json, tmp_path / "a.json", 2, "run").message == message
