format: 1
parameters:
  height: {type: int, default: 48}
  width: {type: int, default: 64}
requires:
  - min(height, width) >= 1
processes:
  master:
    count: 1
    variables:
      results: int[height, width]
      done: int
      idle: int
    steps:
      - for: w in range(worker.count)
        do:
          - if: w < height
            then:
              - send: w
                channel: task
                to: w
            else:
              - send: null
                channel: stop
                to: w
      - for: k in range(height)
        do:
          - receive: done
            channel: finished
            from: any
            sender: idle
          - receive: results[done]
            channel: result
            from: idle
          - if: k + worker.count < height
            then:
              - send: k + worker.count
                channel: task
                to: idle
            else:
              - send: null
                channel: stop
                to: idle
      - print: "{height} rows add up to {sum(results)}"
  worker:
    count: rest
    variables:
      row: int
      values: int[width]
    steps:
      - while: true
        do:
          - select:
              - receive: row
                channel: task
                do:
                  - code: compute one row
                    changes: [values]
                    c: |
                      for (int j = 0; j < width; j++)
                          values[j] = row + j;
                    python: |
                      values[:] = row + np.arange(width)
                  - send: row
                    channel: finished
                  - send: values
                    channel: result
              - receive: null
                channel: stop
                do:
                  - break
