format: 1
checks:
  - name: Another network
    ranks: 2
    parameters: {rounds: 2, burst: 70, delay: 210}
    output: |
      round trip <210000..600000> us
      o <0.001..20000> us
      g <0.001..50000> us
      L <85000..300000> us
    messages: 75
