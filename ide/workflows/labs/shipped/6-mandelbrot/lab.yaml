format: 1
title: Balancing the Mandelbrot set
summary: Equal shares of the rows are not equal shares of the work.
parameters:
  width: 60
  height: 25
  depth: 100
checks:
  - name: The rows are dealt in turn
    ranks: [2, 3]
    points: 2
    output:
      2: |
        rank 0 made 21173 iterations
        rank 1 made 18738 iterations
        in all 39911 iterations
      3: |
        rank 0 made 15088 iterations
        rank 1 made 13041 iterations
        rank 2 made 11782 iterations
        in all 39911 iterations
    requires: [MPI_Reduce or MPI_Allreduce or MPI_Gather or MPI_Gatherv or MPI_Recv or MPI_Irecv]
    hint: A rank begins with the row that has its own number, and goes on in steps of the number of ranks.
  - name: The ranks compute equally long
    ranks: 2
    parameters: {width: 600, height: 250, depth: 1000}
    output: |
      rank 0 made 15770779 iterations
      rank 1 made 15505338 iterations
      in all 31276117 iterations
    balance: 75%
    hint: Look in the timeline for a rank that waits while the other computes.
