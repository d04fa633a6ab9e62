#!/bin/sh
# Builds librankloom.so in the current folder. MPICC names the compiler of the MPI that the program uses.
set -e
compiler=${MPICC:-mpicc}
# MPICC is either one program, whose path may hold spaces, or a command with options.
if command -v "$compiler" >/dev/null 2>&1; then set -- "$compiler"; else set -- $compiler; fi
trap 'wait; rm -f "librankloom.$$.tmp" "library.$$.o" "entries.$$.o"' EXIT
set -- "$@" -std=gnu99 -fPIC -pthread -pipe
# The entries only pass their arguments on, so optimising them would gain little and take long.
"$@" -O0 $RANKLOOM_CFLAGS -c -o "entries.$$.o" fortran_entries.c &
"$@" -O2 $RANKLOOM_CFLAGS -c -o "library.$$.o" library.c
wait $!
"$@" -shared $RANKLOOM_CFLAGS -o "librankloom.$$.tmp" "library.$$.o" "entries.$$.o" -ldl
# Another job may be loading the library from this folder.
mv -f "librankloom.$$.tmp" librankloom.so
