format: 1
checks:
  - name: Another picture
    ranks: 4
    parameters: {width: 47, height: 31, depth: 77}
    output: |
      rank 0 made 8989 iterations
      rank 1 made 7685 iterations
      rank 2 made 7335 iterations
      rank 3 made 6793 iterations
      in all 30802 iterations
