"""The monitoring library, as the source files that travel to a host and are built there."""

import json
from importlib.resources import files

from tracer.monitor.fortran import fortran_source
from tracer.monitor.wrappers import classes_source, wrappers_source

_API_FILES = {"c": "rankloom.h", "cpp": "rankloom.h", "python": "rankloom_trace.py", "tbb": "rankloom_tbb.cpp"}


def library_sources() -> dict[str, bytes]:
    """`sh build.sh` turns these into librankloom.so. After a run come `sh salvage.sh` and `sh locate.sh`."""
    paths = sorted((files(__name__) / "c").iterdir(), key=lambda path: path.name)
    written = {path.name: path.read_bytes() for path in paths}
    generated = {"classes.h": classes_source(), "wrappers.c": wrappers_source(), "fortran_entries.c": fortran_source()}
    agent = ascii((files(__name__) / "probe_agent.py").read_text("utf-8"))
    generated["probe_agent.h"] = f"static const char rl_agent_source[] = {json.dumps(agent)};\n"
    return written | api_sources("c") | {name: text.encode() for name, text in generated.items()}


def api_sources(language: str) -> dict[str, bytes]:
    """The file with which a program in this language marks its steps and regions."""
    name = _API_FILES[language]
    return {name: (files(__name__) / "api" / name).read_bytes()}
