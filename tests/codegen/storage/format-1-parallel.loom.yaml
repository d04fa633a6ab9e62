format: 1
name: a parallel loop
processes:
  node:
    count: rest
    variables:
      total: long
      worst: long
      x: long
    steps:
      - parallel: i in range(100)
        reduction: [sum(total), max(worst)]
        private: x
        schedule: dynamic
        chunk: 4
        do:
          - set: x = i * i % 7
          - set: total += x
          - set: worst = max(worst, x)
