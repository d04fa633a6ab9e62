format: 1
title: Pi, written by hand
summary: Share a loop among the ranks in plain C, and add up their results.
parameters:
  n: 10
checks:
  - name: The strips are shared
    ranks: [1, 4]
    tolerance: 1e-9
    output:
      1: |
        rank 0 added 10 strips, with the area 3.1424259850
        pi is about 3.1424259850
      4: |
        rank 0 added 3 strips, with the area 1.1666711260
        pi is about 3.1424259850
    hint: A rank's block begins after those of all lower ranks, some of which have one strip more.
  - name: A collective adds them up
    ranks: 3
    parameters: {n: 100001}
    tolerance: 1e-9
    output: |
      rank 0 added 33334 strips, with the area 1.2870142175
      pi is about 3.1415926536
    requires: [MPI_Reduce or MPI_Allreduce]
    messages: 0
    hint: Every rank must call MPI_Reduce, also those that do not want the result.
