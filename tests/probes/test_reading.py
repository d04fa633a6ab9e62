import subprocess
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwork.errors import UserError
from remote.building.probe_flags import ENTRIES, LINKER_SCRIPT, with_probes
from remote.job import Job, Program, Recording
from tests.support import need
from tracer.probes.functions import plain_name, short_name
from tracer.probes.orders import ranges_of, read_budget, read_ranks
from tracer.probes.reports import ReportReader

GCC = "gcc (Debian 12.2.0-14) 12.2.0\nCopyright (C) 2022 Free Software Foundation, Inc."
FIELDS = st.sampled_from(
    ["reading", "report", "spot", "function", "off", "calls", "caller", "0", "7", "-1", "9" * 30, "é", ""]
)


@given(st.frozensets(st.integers(0, 40), min_size=1))
def test_ranks_are_read_as_they_are_written(ranks):
    assert read_ranks(ranges_of(ranks), 41) == read_ranks(ranges_of(ranks).replace(",", " , "), 41) == ranks


@pytest.mark.parametrize("text", ["4", "2-1", "a", "1-", ",", "٣", "0-99999999999"])
def test_bad_ranks_are_refused(text):
    with pytest.raises(UserError, match="rank"):
        read_ranks(text, 4)


def test_budgets_are_percentages():
    assert read_budget("5") == read_budget(" 5 % ") == 0.05
    for text in ("0.05", "101", "nan", "-1", ""):
        with pytest.raises(UserError, match="percentage"):
            read_budget(text)


@given(st.lists(st.lists(FIELDS, max_size=12).map("\t".join)), st.integers(0, 400))
def test_reports_may_be_damaged_and_arrive_in_pieces(lines, cut):
    data = "\n".join(
        [*lines, "reading\t5\t2\t100\t0\t8\t1\t1\t3\t4\t2", "report\t1\t9\t5\t1\t0\t8\t1\t1\t3\t4\t2\n"]
    ).encode()
    reader = ReportReader(0)
    reports = reader.feed(data[:cut]) + reader.feed(data[cut:])
    assert reports == ReportReader(0).feed(data) and reports[-1].readings[5].samples == (4, 1, 5, 3)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("solve.constprop.0.isra.0", "solve"),
        ("solve._omp_fn.0", "solve [parallel 1]"),
        ("__grid_MOD_relax", "grid::relax"),
        ("void a::sort<int, b<c> >(int*, long) [clone .cold]", "a::sort"),
        ("Grid::operator()(int) const", "Grid::operator()"),
        ("operator<<(std::ostream&, Grid const&)", "operator<<"),
        ("(anonymous namespace)::relax(double)", "relax"),
        ("<module>", "<module>"),
    ],
)
def test_functions_are_named_as_in_the_source(symbol, name):
    assert short_name(plain_name(symbol)) == name


def flags_on(system, version, probes, **program):
    facts = {"system": system, "c.version": version, "cpp.version": version}
    job = Job(Program("a", "cpp", {}, (), **program), 1, recording=Recording(probes=probes))
    job, remarks = with_probes(job, SimpleNamespace(site=SimpleNamespace(facts=facts)), None)
    return job.program.probe_flags.get("cpp", ()), " ".join(remark.message for remark in remarks)


def test_switches_stand_in_where_code_cannot_be_patched_but_only_on_request():
    assert ENTRIES in flags_on("Linux 6.1 x86_64", GCC, "auto")[0]
    assert flags_on("Linux 6.1 x86_64", GCC, "off") == flags_on("Linux 6.1 aarch64", GCC, "auto") == ((), "")
    assert flags_on("Linux 6.1 x86_64", GCC, "auto", flags=("-fuse-ld=gold",)) == ((), "")
    for system, version in (("Linux 6.1 aarch64", GCC), ("Linux 6.1 x86_64", GCC.replace(") 12.", ") 7."))):
        flags, said = flags_on(system, version, "on")
        assert flags[0] == "-finstrument-functions" and "compiled-in switches" in said
    assert "cannot be probed" in flags_on("Linux 6.1 x86_64", "nvc 23.1", "on")[1]


def test_cpp_files_that_share_an_inline_function_still_link(tmp_path):
    need("g++")
    shared = "template <class T> __attribute__((noinline)) T twice(T x) { return x + x; }\n"
    (tmp_path / "a.cpp").write_text(shared + "int a(int x) { return twice(x); }")
    (tmp_path / "b.cpp").write_text(shared + "int a(int); int main(int n, char **) { return twice(n) + a(n); }")
    (tmp_path / "api").mkdir(), (tmp_path / "work").mkdir()
    (tmp_path / "api/probes.ld").write_bytes(LINKER_SCRIPT["api/probes.ld"])
    flags = flags_on("Linux 6.1 x86_64", GCC, "auto")[0]
    subprocess.run(["g++", "-O2", *flags, "../a.cpp", "../b.cpp"], cwd=tmp_path / "work", check=True)
    assert subprocess.run([tmp_path / "work/a.out"]).returncode == 4
