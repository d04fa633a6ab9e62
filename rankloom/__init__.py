"""Draw an MPI program, press Run, and see where the time went."""

from importlib.metadata import version

__all__ = ["__version__"]
__version__ = version("rankloom")
