"""Draw an MPI program, press Run, and see where the time went.

    run = rankloom.load_example("ring").run(4)
    run.trace.summary()
    rankloom.load_trace("old-run").view("timeline")

The names in `__all__` stay compatible. All else is internal.
"""

from importlib.metadata import version as _version

from rankloom._api.drawings import Drawing, Run, load_drawing, load_example
from rankloom._api.errors import Error
from rankloom._api.traces import Trace, View, load_trace

__all__ = ["Drawing", "Error", "Run", "Trace", "View", "__version__", "load_drawing", "load_example", "load_trace"]
__version__: str = _version("rankloom")
