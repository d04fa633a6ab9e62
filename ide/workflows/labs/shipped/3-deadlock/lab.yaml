format: 1
title: Mending a deadlock
summary: A program that works with small messages, and hangs with large ones.
parameters:
  n: 1
checks:
  - name: Safe even if MPI buffers nothing
    ranks: [2, 3]
    points: 2
    strict: true
    order: any
    output:
      2: |
        rank 0 heard 2
        rank 1 heard 1
      3: |
        rank 0 heard 3
        rank 1 heard 1
        rank 2 heard 2
    messages: {2: 2, 3: 3}
    forbids: [MPI_Bsend, MPI_Ibsend, MPI_Bsend_init]
    hint: If every rank begins with a blocking send, nobody is left to receive.
  - name: Large messages
    ranks: 4
    parameters: {n: 100000}
    strict: true
    order: any
    output: |
      rank 0 heard 400000
      rank 1 heard 100000
      rank 2 heard 200000
      rank 3 heard 300000
    messages: 4
    bytes: 1600000
    forbids: [MPI_Bsend, MPI_Ibsend, MPI_Bsend_init]
    hint: Each rank must send all of its numbers, in one message.
