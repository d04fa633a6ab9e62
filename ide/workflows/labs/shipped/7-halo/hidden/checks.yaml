format: 1
checks:
  - name: Another rod
    ranks: 2
    parameters: {n: 31, ticks: 17}
    tolerance: 1e-5
    output: the heat left is 1372.110129
    messages: 34
