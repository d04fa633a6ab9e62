"""Marks for Rankloom's trace. They do nothing in a run that is not traced.

step(n): this thread is in step n from now until its next mark or MPI_Finalize.
"""

import ctypes


def _ignore(n: int, /) -> None:
    pass


try:
    # PyDLL keeps the interpreter lock, which costs less than releasing it for so short a call.
    _mark = ctypes.PyDLL(None).rankloom_mark_step
except (AttributeError, OSError, TypeError):
    _traced = False
else:
    _mark.restype = None
    _traced = True

step = _mark if _traced else _ignore
