"""What completion offers as a value. A parameter's metavar tells its kind, so a new command needs nothing here."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rankloom.cli import manual

Offers = dict[str, str]  # each word, and what it means

_PATHS = {"FILE", "DIR", "PATH", "RUN", "TRACE", "STUDY", "MACHINE", "M", "LAB", "COMMAND", "A", "B"}


def takes_paths(parameter: Any) -> bool:
    return bool(_PATHS & _kinds(parameter))


def offers_for(command: Sequence[str], parameter: Any, files: Sequence[Path]) -> Offers:
    """`files` are the command's arguments so far."""
    kinds, names = _kinds(parameter), set(parameter.opts)
    is_old_host = command[0] == "hosts" and command[-1] != "add" and "name" in names
    if "HOST" in kinds or is_old_host:
        from remote.hosts.settings import load_hosts

        return {name: host.address or "" for name, host in load_hosts().items()}
    if "EXAMPLE" in kinds or "--example" in names:
        from codegen.examples import all_examples

        return {example.name: example.summary for example in all_examples()}
    if "--view" in names:
        return manual.STUDY_VIEWS if files and (files[0] / "study.json").is_file() else manual.VIEWS
    if names & {"--parameter", "--weak"} and files and files[0].suffix in (".yaml", ".yml"):
        from codegen.storage.files import load_drawing

        declared = load_drawing(files[0].expanduser()).drawing.parameters
        return {name + "=" * ("--parameter" in names): f"{each.default} by default" for name, each in declared.items()}
    if "--set" in names:
        from remote.hosts.resources import Resources
        from remote.hosts.settings import Host

        return {f"{name}=": "" for name in (Host if command[-1] == "add" else Resources).model_fields if name != "name"}
    if "--record" in names:
        from rankloom.cli.recording import CLASSES

        return dict.fromkeys(CLASSES.split(", "), "")
    if "--machine" in names:
        from viz.analysis.machines.files import named_machines

        return dict.fromkeys(named_machines(), "")
    if "LAB" in kinds:
        from ide.workflows.labs.library import shipped_labs

        return dict.fromkeys(shipped_labs(), "")
    if "JOB" in kinds:
        from remote.record import open_jobs

        return {job.record.handle: "" for job in open_jobs()}
    return {}


def _kinds(parameter: Any) -> set[str]:
    return set(re.findall(r"[A-Z]+", parameter.metavar or ""))
