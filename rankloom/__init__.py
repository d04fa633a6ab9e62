"""Draw an MPI program, press Run, and see where the time went."""
