#!/bin/sh
# Builds librankloom.so in the current folder. MPICC names the compiler of the MPI that the program uses.
set -e
compiler=${MPICC:-mpicc}
# MPICC is either one program, whose path may hold spaces, or a command with options.
if command -v "$compiler" >/dev/null 2>&1; then set -- "$compiler"; else set -- $compiler; fi
trap 'rm -f "librankloom.$$.tmp"' EXIT
"$@" -std=gnu99 -O2 -fPIC -shared -pthread $RANKLOOM_CFLAGS -o "librankloom.$$.tmp" library.c
# Another job may be loading the library from this folder.
mv -f "librankloom.$$.tmp" librankloom.so
