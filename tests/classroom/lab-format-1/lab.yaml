# A lab of format 1, with every key. It must load for ever: add samples, and never edit this one.
format: 1
title: Adding a file up
summary: Rank 0 reads numbers, and the last rank adds them.
parameters:
  scale: 1
  unit: m
seconds: 30
checks:
  - name: The sum
    ranks: [2, 3]
    points: 1.5
    hint: Send the numbers in one message.
    parameters: {scale: 0.5}
    inputs: {numbers.txt: expected/numbers.txt}
    output:
      2: |
        rank 1 has 3 m after <0..> s
        rank 0 read <*> numbers
      3: |
        rank 2 has 3 m after <0..> s
        rank 0 read 3 numbers
    order: any
    tolerance: 0.1%
    files: {sum.txt: expected/sum.txt}
    strict: true
    requires: [MPI_Send or MPI_Isend, MPI_Recv]
    forbids: [MPI_Bcast]
    messages: 1
    bytes: 8..800
    busiest_sender: {2: ..1, 3: 1..}
  - name: Speed
    ranks: 256
    efficiency: 50%
    balance: 0.5
