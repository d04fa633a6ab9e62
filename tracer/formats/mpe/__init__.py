"""The logs of MPE, which came with MPICH: ALOG, CLOG and CLOG2."""
