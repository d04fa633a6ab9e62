"""From a drawing's meaning to a plain MPI program in C, C++ or Python."""
