import subprocess

import pytest

from ide.workflows.jobs.diagnostics import compiler_diagnostics, traceback_lines
from tests.support import need


@pytest.mark.parametrize(
    ("compiler", "header", "use"),
    [
        ("gcc", "#define BAD(x) (x + nowhere)", "return BAD(1);"),
        ("g++", "template <class T> int bad(T x) { return x.nowhere; }", "return bad(1);"),
    ],
)
def test_an_error_in_a_header_leads_to_the_line_that_used_it(tmp_path, compiler, header, use):
    need(compiler)
    (tmp_path / "bad.h").write_text(header + "\n")
    (tmp_path / "my main.c").write_text(f'#include "bad.h"\nint main(void) {{\n{use}\n}}\n')
    log = subprocess.run([compiler, "./my main.c"], cwd=tmp_path, capture_output=True, text=True).stderr
    first = next(compiler_diagnostics(log))
    assert first.is_error
    assert "nowhere" in first.text
    assert {("bad.h", 1), ("my main.c", 3)} <= set(first.lines)


@pytest.mark.parametrize("section", ["", "(.text.startup+0x13):"])
def test_a_linker_names_a_line_with_or_without_its_section(section):
    (found,) = compiler_diagnostics(f"/usr/bin/ld: main.c:3:{section} undefined reference to `solve'\n")
    assert (found.text, found.lines) == ("undefined reference to `solve'", [("main.c", 3)])


def test_only_the_first_ranks_traceback_is_read():
    traceback = """Traceback (most recent call last):
  File "/home/work/rankloom/jobs/20260101-0a/work/./ring.py", line 9, in <module>
    main()
  File "/usr/lib/json.py", line 4, in loads
ValueError: no
"""
    assert traceback_lines(traceback * 2) == [("/usr/lib/json.py", 4), ("ring.py", 9)]
