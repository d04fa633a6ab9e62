from hypothesis import given
from hypothesis import strategies as st

from ide.workflows.own_code import gathering
from ide.workflows.own_code.gathering import Gathered
from ide.workflows.own_code.selecting import select
from remote.building.languages import in_compiling_order


def gathered(folder, files, *named):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    selected = select([folder / name for name in named], None, lambda path: gathering.read_code(path, {}))
    return Gathered(selected, folder, {})


def names(copy, places):
    return {place.relative_to(copy.root).as_posix() for place in places}


def test_named_files_come_past_the_limit_for_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "UNASKED_BYTES", 50)
    large = b"x" * 100
    files = {"a.c": b'"quoted" "data/%d"', "quoted": large, "given": large, "idle": large, "data/1": b"", "no/1": b""}
    copy = gathered(tmp_path, files, "a.c")
    assert copy.argument("--in=given") == "--in=given"
    copy.finish()
    assert names(copy, copy.contents) == {"a.c", "quoted", "given", "data/1"}
    assert names(copy, copy.too_large) == {"idle"}


def test_an_argument_changes_only_where_its_place_is_taken(tmp_path):
    copy = gathered(tmp_path, {"src/a.c": b"", "src/in": b"beside", "in": b"meant"}, "src/a.c")
    assert [copy.argument(word) for word in ("in", "4", "x" * 5000, "", "/")] == ["../in", "4", "x" * 5000, "", "/"]
    assert copy.contents[tmp_path / "in"] == b"meant"


def test_a_link_in_a_circle_and_odd_line_ends_do_no_harm(tmp_path):
    (tmp_path / "again").symlink_to(".")
    copy = gathered(tmp_path, {"Makefile": "all:\r\n".encode("utf-16"), "a.f90": b"program p\rend\r"}, ".")
    copy.finish()
    assert set(copy.contents.values()) == {b"all:\n", b"program p\nend\n"}


@given(st.permutations(range(5)), st.sampled_from(["use m{}", "USE :: M{}, only: x", "use, non_intrinsic :: m{}"]))
def test_modules_come_before_their_users(order, use):
    files = {f"{n}.f90": f"module m{n} ! x\r\n  {use.format(n - 1)}\r\n  use mpi\r\nend module".encode() for n in order}
    assert in_compiling_order(list(files), files) == sorted(files)
