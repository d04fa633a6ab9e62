format: 1
title: A broadcast down a tree
summary: Build a collective from messages, in a logarithmic number of rounds.
parameters:
  news: 42
checks:
  - name: Three rounds reach six ranks
    ranks: 6
    points: 2
    strict: true
    order: any
    output: |
      rank 0 knows 42
      rank 1 knows 42
      rank 2 knows 42
      rank 3 knows 42
      rank 4 knows 42
      rank 5 knows 42
    messages: 5
    busiest_sender: 3
    forbids: [MPI_Bcast, MPI_Ibcast, MPI_Allreduce, MPI_Allgather, MPI_Scatter]
    hint: Rank 0 sends once in each round. The others must help it as soon as they know.
  - name: One rank alone
    ranks: 1
    parameters: {news: 7}
    output: rank 0 knows 7
    messages: 0
