import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from groundwork.errors import UserError
from ide.workflows.grading.archives import read_hand_in
from ide.workflows.labs.programs import find_program
from tests.classroom.batch import HandIn, hand_ins, tarred, zipped

BATCH = hand_ins()
PROGRAMS = {
    "right-drawn.zip": "drawing/ring.loom.yaml",
    "right-from-a-mac.zip": "Übung 2",
    "right-from-windows.ZIP": "lab/ring.loom.yaml",
    "right-with-make.tar.gz": "a/b",
    "right-loose.c": ".",
    "right-folder": "src",
    "right-by-platform_17_submission": "source",
    "right-whole-lab.tar.xz": "ring/work/ring.loom.yaml",
    "wrong-own-marks.zip": "drawing/ring.loom.yaml",
}
REFUSED = {name: (each.content, each.problem) for name, each in BATCH.items() if each.result == "refused"} | {
    "absolute.tar": (tarred({"/ring.c": ""}, "w"), "leaves"),
    "drive.zip": (zipped({"C:\\ring.c": ""}), "leaves"),
    "backslashes.zip": (zipped({"a\\..\\..\\ring.c": ""}), "leaves"),
    "many.zip": (zipped({f"{number}.c": "" for number in range(2001)}), "more than 2,000 files"),
    "deep.zip": (zipped({"a/" * 30 + "ring.c": ""}), "nested"),
    "swelling.tgz": (tarred({"ring.c": bytes(33 << 20)}), "more than 32 MiB"),
    "method.zip": (zipped({"ring.c": ""}, zipfile.ZIP_BZIP2), "unusual compression"),
    "inner": ({"hand-in.zip": zipped({"../ring.c": ""})}, "leaves"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_is_found_however_it_was_packed(name, tmp_path):
    BATCH[name].write(tmp_path / name)
    files = read_hand_in(tmp_path / name)
    assert not [each for each in files if "MACOSX" in each or "/." in each or each == "a/b/ring"]
    HandIn(files, "").write(tmp_path / "work")
    assert find_program(tmp_path / "work") == tmp_path / "work" / PROGRAMS[name]


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_unsafe_or_no_hand_in_is_refused(name, tmp_path):
    content, problem = REFUSED[name]
    HandIn(content, "").write(tmp_path / name)
    with pytest.raises(UserError, match=problem):
        read_hand_in(tmp_path / name)


def test_links_are_refused_in_folders_and_zips_too(tmp_path):
    HandIn({"ring.c": ""}, "").write(tmp_path / "folder")
    (tmp_path / "folder/other.c").symlink_to("ring.c")
    (tmp_path / "linked.c").symlink_to("folder/ring.c")
    member = zipfile.ZipInfo("ring.c")
    member.external_attr = 0o120777 << 16
    (tmp_path / "link.zip").write_bytes(zipped({member: "other.c"}))
    for name in ("folder", "linked.c", "link.zip"):
        with pytest.raises(UserError, match="is a link"):
            read_hand_in(tmp_path / name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([zipped, tarred, lambda files: tarred(files, "w")]), st.integers(0, 600), st.integers(0, 255))
def test_a_damaged_archive_gives_no_traceback(tmp_path, pack, at, byte):
    content = bytearray(pack({"lab/ring.c": "int main;"}))
    content[at % len(content)] = byte
    (tmp_path / "a.zip").write_bytes(content)
    try:
        assert all(".." not in Path(name).parts for name in read_hand_in(tmp_path / "a.zip"))
    except UserError as error:
        assert error.findings[0].advice
