"""Real runs of small programs with one planted fault each, and of their mended twins."""

from pathlib import Path
from typing import NamedTuple

import pytest

from viz.analysis.diagnosis import diagnose
from viz.analysis.index import Index

SOURCE = Path(__file__).parent / "planted.c"
DELAY = 0.3


class Planted(NamedTuple):
    ranks: int
    kind: str
    culprit: int
    words: str
    pattern: str | None = None
    delay: float | None = None
    hangs: bool = False


def hanging(ranks, kind, culprit, words):
    return Planted(ranks, kind, culprit, words, hangs=True)


CASES = {
    "late_sender": Planted(2, "late_sender", 0, "so rank 1 waits in MPI_Recv", delay=DELAY),
    "late_for_a_poll": Planted(2, "late_sender", 1, "waits in MPI_Test", delay=DELAY),
    "late_for_a_probe": Planted(2, "late_sender", 0, "waits in MPI_Probe", delay=DELAY),
    "late_receiver": Planted(2, "late_receiver", 1, "waits in MPI_Send", delay=DELAY),
    "late_for_an_issend": Planted(2, "late_receiver", 0, "waits in MPI_Wait", delay=DELAY),
    "late_through_a_chain": Planted(4, "late_sender", 3, "others wait in turn", delay=DELAY),
    "late_at_a_barrier": Planted(3, "collective_wait", 2, "ranks 0 and 1 wait in MPI_Barrier", "serial_phase", DELAY),
    "late_broadcast": Planted(3, "collective_wait", 0, "Rank 0 works alone", "serial_phase", DELAY),
    "early_reduce": Planted(2, "collective_wait", 1, "rank 0 waits in MPI_Reduce", delay=DELAY),
    "uneven_work": Planted(3, "load_imbalance", 1, "rank 1 takes", "uneven_work", DELAY),
    "uneven_halo": Planted(4, "load_imbalance", 0, 'in region "forces"', "uneven_work", DELAY),
    "uneven_end": Planted(2, "load_imbalance", 1, "after the last MPI call", "uneven_work", DELAY),
    "saturated_master": Planted(4, "late_sender", 0, "cannot keep up", "saturated_master"),
    "serialised_chain": Planted(5, "late_sender", 1, "take turns", "serialised_chain"),
    "tiny_messages": Planted(2, "tiny_messages", 0, "100,000 messages of 4 bytes", "tiny_messages"),
    "hand_made_broadcast": Planted(4, "hand_made_collective", 0, "Use MPI_Bcast", "hand_made_collective"),
    "both_receive": hanging(2, "deadlock", 0, "for a message from rank 1, which waits in MPI_Recv"),
    "all_send": hanging(3, "deadlock", 0, "to send to rank 2, which waits there too to send to rank 0"),
    "wrong_tag": hanging(2, "deadlock", 1, "rank 1 waits for tag 1 from rank 0, which sent tag 0"),
    "wrong_communicator": hanging(2, "deadlock", 1, "which sent it on another communicator"),
    "one_receive_too_many": hanging(3, "deadlock", 0, "ranks 1 and 2, which have already reached MPI_Finalize"),
    "barrier_before_the_send": hanging(3, "deadlock", 0, "for rank 0; 1 more rank waits behind"),
    "never_received": Planted(2, "unmatched_send", 1, "Rank 0 never receives the message (1 MPI_INT, tag 0)"),
    "wrong_type": Planted(2, "type_mismatch", 1, "sends 2 MPI_INT, but rank 1 receives MPI_FLOAT"),
    "truncated": hanging(2, "truncation", 1, "sends 10 MPI_INT, but rank 1 has room for only 5 MPI_INT"),
    "truncated_from_any": hanging(2, "truncation", 0, "has room for only 5 MPI_INT"),
    "collectives_swapped": hanging(3, "collective_mismatch", 2, "where ranks 0 and 1 call MPI_Allreduce"),
    "wrong_root": hanging(3, "collective_mismatch", 1, "with root 1, where ranks 0 and 2 call MPI_Bcast with root 0"),
    "wrong_operator": Planted(3, "collective_mismatch", 2, "with MPI_MAX"),
    "wrong_count": hanging(3, "collective_mismatch", 1, "with 8 MPI_INT"),
    "gather_expects_the_total": hanging(3, "collective_mismatch", 0, "give 6 MPI_INT in all, but expect 18 MPI_INT"),
    "skipped_collective": hanging(3, "collective_mismatch", 0, "Rank 0 never calls the MPI_Allreduce"),
    "leaked_send": Planted(2, "leaked_request", 0, "never waits for the request from MPI_Isend"),
    "leaked_receive": Planted(2, "leaked_request", 1, "never waits for the request from MPI_Irecv"),
    "race": Planted(3, "wildcard_race", 0, "Messages from ranks 1 and 2 race"),
}


@pytest.fixture(scope="module")
def findings_of(monitor, tmp_path_factory):
    def run(ranks, *arguments, hangs=False):
        folder = monitor.prepare(tmp_path_factory.mktemp("run"), ranks)
        monitor.launch(folder, ranks, SOURCE, *arguments, settings={"HANGS": "1"} if hangs else {})
        return diagnose(Index(monitor.collect(folder))).findings

    return run


@pytest.mark.parametrize("name", CASES)
def test_the_first_finding_names_the_planted_fault_and_the_twin_has_none(findings_of, name):
    case = CASES[name]
    found = findings_of(case.ranks, name, hangs=case.hangs)
    # Ranks that wait for a core may add a remark on speed, which would come before one on a race.
    first = next(each for each in found if name != "race" or each.finding.seconds is None)
    finding = first.finding
    assert (finding.kind, first.pattern) == (case.kind, case.pattern), finding
    assert case.words in str(finding)
    assert case.culprit == finding.ranks[0] or (case.pattern == "serialised_chain" and case.culprit in finding.ranks)
    lines = [number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if f"here: {name} " in line]
    assert [finding.where.line] == (lines or [None])
    assert first.time[0] < first.time[1]
    if case.delay:
        assert finding.severity == "warning" and first.delay == pytest.approx(case.delay, rel=0.1)

    assert [each.finding for each in findings_of(case.ranks, name, "mended") if each.finding.severity != "info"] == []


def test_a_rank_that_computes_for_long_is_no_deadlock(findings_of):
    assert "error" not in [each.finding.severity for each in findings_of(2, "long_computation", hangs=True)]
