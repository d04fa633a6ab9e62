format: 1
checks:
  - name: A number that you have not seen
    ranks: 2
    parameters: {number: 311}
    output: 311 squared is 96721
    messages: 2
