format: 1
title: Halo exchange
summary: Heat flows along a rod that is cut into pieces.
parameters:
  n: 12
  ticks: 10
checks:
  - name: The same rod on any number of ranks
    ranks: [1, 3]
    points: 2
    tolerance: 1e-5
    output: the heat left is 463.904993
    files: {rod.txt: expected/rod-12.txt}
    hint: What a rank sends to its left arrives in the right-hand halo of that neighbour.
  - name: Only the edges travel, without deadlock
    ranks: 4
    parameters: {n: 23, ticks: 20}
    strict: true
    tolerance: 1e-5
    files: {rod.txt: expected/rod-23.txt}
    messages: 120
    bytes: 960
    forbids: [MPI_Bsend, MPI_Allgather, MPI_Allgatherv]
    hint: In each tick, one cell crosses each cut in each direction.
