"""Loads a Fortran library as Python does, out of the global scope, and calls it between two calls of its own."""

import ctypes
import sys

from mpi4py import MPI

MPI.COMM_WORLD.Barrier()  # first
ctypes.CDLL(sys.argv[1]).exchange()
MPI.COMM_WORLD.Barrier()  # last
