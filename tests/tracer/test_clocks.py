"""Hosts with skewed and drifting clocks: real ranks in namespaces, edited records, and made-up runs."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from groundwork.progress import Progress
from tests.support import need
from tests.tracer.made_up_clocks import LATENCY, Hosts, corrected, recorded, true_run
from tests.tracer.test_assemble import SAMPLE, edit
from tracer.assemble import assemble_trace
from tracer.assemble.alignment import aligned
from tracer.consistency import check_trace
from tracer.runs import RunFolder
from tracer.trace import Members, Role

ROUNDS = 30
NAMED = "hostname node$rank"
SKEWED = 'set -- unshare --time --monotonic ${rank}0000 --fork "$@"'
DRIFTING = 'set -- env "FAKETIME=+0 x$(echo 1 1.0004 0.9997 1.0002 | cut -d" " -f$((rank + 1)))" "$@"'
PORTABLE = {"RANKLOOM_CLOCK": "portable"}


def hosts_with(*commands):
    """What starts each rank in namespaces of its own, after these shell commands."""
    need("unshare")
    command = ["unshare", "--map-current-user", "--keep-caps", "--fork", "--uts", "--time"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no namespaces")
    # Ranks in different user namespaces cannot read each other's memory, which MPICH would try.
    first = "export MPIR_CVAR_CH4_CMA_ENABLE=0; rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
    return [*command, "sh", "-c", "\n".join([first, *commands, 'exec "$@"']), "sh"]


@pytest.fixture
def faked(monitor):
    """The settings with which FAKETIME changes a rank's clock."""
    roots = [Path("/usr/lib"), Path(sys.prefix, "system/usr/lib")]
    found = [path for root in roots for path in root.glob("*/faketime/libfaketimeMT.so.1")]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("not installed: libfaketime")
    preload = f"{monitor.folder / 'librankloom.so'}:{found[0]}"
    return PORTABLE | {"LD_PRELOAD": preload, "FAKETIME_DONT_FAKE_MONOTONIC": "0"}


def assert_ordered(trace):
    check_trace(trace)
    assert (trace.messages.receive_time >= trace.messages.send_time).all()
    parts, last_entry = trace.collectives, np.zeros(len(trace.collectives), np.int64)
    np.maximum.at(last_entry, parts.operation, trace.intervals.start[parts.call])
    assert (trace.intervals.end[parts.done] >= last_entry[parts.operation])[parts.done >= 0].all()
    assert trace.threads.start.min() == 0


def true_error(trace, output):
    """By how much the delay between two ranks' marks lies outside what the program saw on the true clock."""
    rows = np.array(
        sorted(list(map(int, line.split())) for line in output.splitlines() if re.fullmatch(r"[\d ]+", line))
    )
    marks = trace.intervals.start[trace.regions.role[trace.intervals.region] == Role.MARK]
    assert len(marks) == len(rows) == ROUNDS * len(trace.ranks)
    assert np.ptp(marks) > (ROUNDS - 1) * 9_900_000
    excess = np.subtract.outer(marks - rows[:, 3], marks - rows[:, 2])
    return max(0, excess[np.not_equal.outer(rows[:, 0], rows[:, 0])].max())


def check_delays(monitor, trace):
    assert_ordered(trace)
    error = true_error(trace, monitor.output)
    print(f"stated {trace.clock_error} ns, true {error} ns")
    assert error <= trace.clock_error < 100e6  # on a busy machine, a round trip takes milliseconds


@pytest.mark.parametrize("ranks", [2, 4])
def test_known_delays_between_skewed_and_drifting_hosts(monitor, tmp_path, faked, ranks):
    trace = monitor.trace(
        tmp_path, ranks, "delays.c", ROUNDS, settings=faked, through=hosts_with(NAMED, SKEWED, DRIFTING)
    )
    assert trace.ranks.host.tolist() == [f"node{rank}" for rank in range(ranks)]
    assert trace.complete and not trace.notes and len(trace.messages) == ROUNDS * ranks
    check_delays(monitor, trace)


def test_a_killed_run_gets_its_drift_from_its_messages(monitor, tmp_path, faked):
    through = hosts_with(NAMED, SKEWED, 'set -- env "FAKETIME=+0 x1.0$rank" "$@"')
    trace = monitor.trace(tmp_path, 2, "delays.c", ROUNDS, "die", fails=True, settings=faked, through=through)
    assert not trace.complete
    check_delays(monitor, trace)


def test_one_hostname_with_two_clocks_and_mixed_sources(monitor, tmp_path):
    through = hosts_with(SKEWED, '[ "$rank" -gt 1 ] || export RANKLOOM_CLOCK=portable')
    run = monitor.prepare(tmp_path, 4)
    assert monitor.launch(run, 4, "delays.c", ROUNDS, through=through) == 0
    assert sum(path.read_text().count("\nreading\t") for path in run.raw.glob("*.notes")) == 6
    monitor.output = run.stdout.read_text()
    check_delays(monitor, monitor.collect(run))


def test_clocks_that_only_seem_to_be_one_are_told_apart(monitor, tmp_path, faked):
    through = hosts_with('set -- env "FAKETIME=+${rank}00" "$@"')
    trace = monitor.trace(tmp_path, 2, "delays.c", ROUNDS, settings=faked, through=through)
    assert trace.clock_error > 0
    check_delays(monitor, trace)


def test_one_host_takes_no_readings(monitor, tmp_path):
    run = monitor.prepare(tmp_path, 3)
    assert monitor.launch(run, 3, "ring.c", 3) == 0
    assert not any("\nreading\t" in path.read_text() for path in run.raw.glob("*.notes"))
    assert monitor.collect(run).clock_error == 0


def test_ranks_that_cannot_record_still_take_part(monitor, tmp_path):
    """Rank 0 has no folder, and rank 1 reaches its limit."""
    fates = """case $rank in
        0) set -- "$1" "$2" "$3" "$4" RANKLOOM_RAW=/dev/null/missing "$5" "$6";;
        1) export RANKLOOM_RANK_LIMIT=3000;;
    esac"""
    trace = monitor.trace(tmp_path, 3, "ring.c", 200, through=hosts_with(NAMED, fates))
    assert monitor.output == "token 200\n"
    assert trace.notes[0] == "Rank 0 left no records." and "Rank 1 reached the size limit" in trace.notes[1]
    assert_ordered(trace)
    assert 0 < trace.clock_error < 1e9


def test_records_without_readings_are_aligned_at_the_start(tmp_path):
    def move(header, _):
        header["host"] = b"other"
        for name in ("first_ticks", "start_ticks", "alive_ticks"):
            header[name] += 10**15 * (header[name] > 0)

    run = RunFolder(shutil.copytree(SAMPLE, tmp_path / "run"))
    edit(run, "1-*", move)
    [notes] = run.raw.glob("1-*.notes")
    notes.write_text(re.sub(r"usage\t(\d+)", lambda found: f"usage\t{int(found[1]) + 10**15}", notes.read_text()))
    trace = assemble_trace(run, Progress())
    assert trace.ranks.host.tolist() == ["node", "other"]
    assert_ordered(trace)
    assert trace.threads.start.max() < 1e7 and trace.duration < 1e9 and 0 < trace.clock_error < 1e7


def made_up(tmp_path, seed, talk, dies, readings=True, **faults):
    generator = np.random.default_rng(seed)
    hosts = Hosts(int(generator.integers(2, 7)), generator, **faults)
    run = true_run(generator, hosts.count + int(generator.integers(3)), 200, 2e7, talk)
    trace, error = corrected(tmp_path, hosts, run, talk, dies=dies, readings=readings)
    assert_ordered(trace)
    print(f"stated {trace.clock_error} ns, true {error:.0f} ns")
    assert not trace.notes and error <= trace.clock_error
    computing = np.diff(trace.intervals.start)[::2].reshape(run[0].shape)[:, 1:]
    return trace.clock_error, np.abs(computing / (run[0][:, 1:] - run[1][:, :-1]) - 1).max()


TALKS = pytest.mark.parametrize("talk", ["ring", "any", "barrier"])
ENDINGS = pytest.mark.parametrize("dies", [False, True])


@TALKS
@ENDINGS
def test_constant_drift_is_removed(tmp_path, talk, dies):
    for seed in range(6):
        stated, bent = made_up(tmp_path, seed, talk, dies, readings=seed > 0)
        assert stated < 60 * LATENCY and bent < 30e-6  # the drift was up to 200 latencies, and 100e-6


@TALKS
@ENDINGS
@pytest.mark.parametrize("wander", [20e-6, 1e-3])
def test_changing_drift_bends_durations_about_as_much_as_the_clocks_did(tmp_path, talk, dies, wander):
    for seed in range(3):
        assert made_up(tmp_path, seed, talk, dies, wander=wander)[1] < 10 * wander


@TALKS
@ENDINGS
def test_a_clock_that_jumps(tmp_path, talk, dies):
    made_up(tmp_path, 0, talk, dies, jump=3e9)


def test_a_run_too_large_to_look_at_all_at_once(tmp_path):
    generator = np.random.default_rng(1)
    trace, error = corrected(tmp_path, Hosts(40, generator, wander=50e-6), true_run(generator, 80, 1000, 4e6, "any"))
    assert_ordered(trace)
    assert error <= trace.clock_error


def test_a_short_run_is_not_stretched_by_the_errors_of_its_readings(tmp_path):
    generator = np.random.default_rng(1)
    _, clocks = recorded(tmp_path, Hosts(4, generator), true_run(generator, 4, 3, 0))
    assert [clock.tick for clock in clocks] == pytest.approx([1, 0.4, 1, 0.4], 1e-9)


@pytest.mark.parametrize(
    ("name", "side", "moves"), [("Allreduce", 0, True), ("Allreduce", 1, False), ("Scan", 0, False)]
)
def test_only_collectives_that_synchronise_move_clocks(tmp_path, name, side, moves):
    generator = np.random.default_rng(1)
    start, end, peers = true_run(generator, 2, 1, 1e6)
    start[1], end[1] = start[1] + 1e5, end[1] + 1e5
    trace, clocks = recorded(tmp_path, Hosts(2, generator), (start, end, peers), "barrier")
    trace.regions.name[1] = f"MPI_{name}"
    parts = replace(trace.collectives, bytes_sent=np.array([4, 4]), bytes_received=np.array([4, 4]))
    members = Members.of(communicator=[0, 0], rank=[0, 1], index=[0, 0], side=[side, 2 * side])
    intervals = aligned(replace(trace, collectives=parts, members=members), [0, 1], clocks).intervals
    assert (intervals.end[1] >= intervals.start[3]) == moves


def test_messages_that_no_clocks_could_explain_get_a_note(tmp_path):
    generator = np.random.default_rng(1)
    trace, clocks = recorded(tmp_path, Hosts(2, generator), true_run(generator, 2, 2, 1e6))
    trace.messages.send[:] = trace.messages.send[[1, 0, 3, 2]]
    trace = aligned(trace, [0, 1], clocks)
    check_trace(trace)
    assert trace.clock_error is None and "could not be reconciled" in trace.notes[0]
