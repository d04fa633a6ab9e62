format: 1
checks:
  - name: Another ring
    ranks: 3
    parameters: {laps: 7, seed: 2718}
    output: the token is 312641
    messages: 21
