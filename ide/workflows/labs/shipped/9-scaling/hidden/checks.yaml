format: 1
checks:
  - name: Another range
    ranks: 4
    parameters: {n: 7919}
    output: |
      the chains have 652264 steps
      691 of the sample are longer than the mean
      rank 0 followed <2374..2378> chains
