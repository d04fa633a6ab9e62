"""What can be shown on Linux of driving a cluster from Windows or macOS."""

import ast

import pytest

from remote.transfers.names import storable
from tests.support import ROOT


@pytest.mark.parametrize(
    ("platform", "given", "stored"),
    [
        ("win32", "12:30.log 12?30.log aux.c/nul a\\b C:x end.", "12_30.log 12_30~2.log _aux.c/_nul a_b C_x end_"),
        ("darwin", "a.dat A.dat out OUT/x OUT/y é e\u0301 \udcff:", "a.dat A~2.dat out OUT~2/x OUT~2/y é e\u0301~2 _:"),
        ("linux", "a:b A:B", "a:b A:B"),
    ],
)
def test_no_file_of_the_host_is_lost_to_its_name(platform, given, stored):
    taken = set()
    assert ["/".join(storable(name.split("/"), taken, platform)) for name in given.split()] == stored.split()


def test_no_module_imports_what_windows_lacks():
    """mypy for win32 finds uses of these modules, but not their imports."""
    lacking = {"fcntl", "grp", "mpi4py", "pty", "pwd", "readline", "resource", "termios", "tty"}
    for package in ("groundwork", "tracer", "codegen", "remote", "viz", "ide", "rankloom"):
        for path in (ROOT / package).rglob("*.py"):
            source = path.read_text("utf-8")
            for node in ast.parse(source).body if any(f" {name}" in source for name in lacking) else []:
                names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
                assert lacking.isdisjoint([*names, getattr(node, "module", None)]), path
