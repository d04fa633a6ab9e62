format: 1
title: A scaling study
summary: Measure the speed-up, find the serial part, and remove it.
parameters:
  n: 1000
checks:
  - name: All of the work is shared
    ranks: [2, 3]
    points: 2
    output:
      2: |
        the chains have 59542 steps
        75 of the sample are longer than the mean
        rank 0 followed <598..602> chains
      3: |
        the chains have 59542 steps
        75 of the sample are longer than the mean
        rank 0 followed <399..403> chains
    requires: [MPI_Allreduce]
    hint: Rank 0 follows all chains of the first loop alone, while the others wait in the broadcast.
  - name: Two ranks are worth having
    ranks: 2
    parameters: {n: 600000}
    output: |
      the chains have 75668736 steps
      55557 of the sample are longer than the mean
      rank 0 followed <359998..360002> chains
    efficiency: 65%
    hint: Look in the timeline for a rank that waits while the other computes.
