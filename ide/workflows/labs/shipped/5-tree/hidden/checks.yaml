format: 1
checks:
  - name: Two rounds reach four ranks
    ranks: 4
    parameters: {news: 1729}
    order: any
    output: |
      rank 0 knows 1729
      rank 1 knows 1729
      rank 2 knows 1729
      rank 3 knows 1729
    messages: 3
    busiest_sender: 2
    forbids: [MPI_Bcast, MPI_Ibcast, MPI_Allreduce, MPI_Allgather, MPI_Scatter]
