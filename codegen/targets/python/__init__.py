"""The generator of Python, with mpi4py and numpy buffers."""
