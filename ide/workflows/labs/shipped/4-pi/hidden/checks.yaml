format: 1
checks:
  - name: Fewer strips than ranks
    ranks: 3
    parameters: {n: 2}
    tolerance: 1e-9
    output: |
      rank 0 added 1 strips, with the area 1.8823529412
      pi is about 3.1623529412
