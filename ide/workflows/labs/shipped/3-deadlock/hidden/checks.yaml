format: 1
checks:
  - name: An odd ring with large messages
    ranks: 3
    parameters: {n: 54321}
    strict: true
    order: any
    output: |
      rank 0 heard 162963
      rank 1 heard 54321
      rank 2 heard 108642
    bytes: 651852
