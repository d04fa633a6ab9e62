"""What is special to Fortran. test_counts.py runs its three bindings through the patterns of every language."""

import re
import subprocess

import pytest

from tests.support import need
from tests.tracer.languages import compiled, mpi_macros
from tests.tracer.launching import PROGRAMS, calls_of, name_of
from tracer.monitor.calls import CALLS


def build(folder, *options):
    kind = "MPI_COUNT_KIND" if int(mpi_macros()["MPI_VERSION"]) >= 4 else "kind(0)"
    return compiled(folder, "modern.F90", f"-DWIDE(count)=int(count, {kind})", *options)


@pytest.fixture(scope="module")
def modern(tmp_path_factory):
    return build(tmp_path_factory.mktemp("modern"))


def text_at(trace, call):
    site = trace.intervals.site[call]
    return (PROGRAMS / trace.sites.file[site]).read_text().splitlines()[trace.sites.line[site] - 1]


def assert_exchanged(monitor, trace):
    messages = trace.messages
    assert monitor.output == "35 T\n"
    assert sorted(zip(messages.tag, messages.bytes, strict=True)) == [(tag, 4 * tag) for tag in range(1, 7)]
    assert messages.receive.min() >= 0
    for tag, call in zip(messages.tag, messages.send_done, strict=True):
        assert text_at(trace, call).endswith(f"! ends {tag}")
    calls = calls_of(trace)
    assert [calls[f"MPI_{name}"] for name in ("Isend", "Recv", "Send", "Win_allocate")] == [3, 3, 1, 1]


def test_requests_sections_large_counts_and_errors_in_mixed_bindings(monitor, tmp_path, modern):
    trace = monitor.trace(tmp_path, 1, modern)
    assert_exchanged(monitor, trace)
    assert trace.complete


def test_an_abort_shows_its_line(monitor, tmp_path, modern):
    trace = monitor.trace(tmp_path, 1, modern, "abort", fails=True)
    assert name_of(trace, trace.threads.open_call[0]) == "MPI_Abort"
    assert "call MPI_Abort" in text_at(trace, trace.threads.open_call[0])


def test_a_library_that_python_loads_after_mpi_has_started(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 1, "calls_fortran.py", build(tmp_path, "-DLIBRARY", "-shared", "-fPIC"))
    assert_exchanged(monitor, trace)
    assert text_at(trace, 0).endswith("# first")
    assert text_at(trace, -1).endswith("# last")


def test_every_name_that_this_mpi_has_for_a_wrapped_call_has_an_entry(monitor, modern):
    def names(path):
        listed = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
        return set(re.findall(r" (mpi_\w+_)$", listed, re.MULTILINE))

    need("nm", "ldd")
    libraries = re.findall(r"libmpi\S* => (.*) \(", subprocess.check_output(["ldd", modern], text=True))
    stems = ["mpi_init", "mpi_init_thread", "mpi_finalize", *(call.name.lower() for call in CALLS)]
    wrapped = re.compile(f"({'|'.join(stems)})(_c|_cptr|_f08|_f08ts|_large)*_")
    offered = {name for library in libraries for name in names(library) if wrapped.fullmatch(name)}
    assert len(offered) > len(CALLS)
    assert offered <= names(monitor.folder / "librankloom.so")
