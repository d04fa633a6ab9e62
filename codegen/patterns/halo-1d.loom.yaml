format: 1
parameters:
  n: {type: int, default: 100}
  sweeps: {type: int, default: 50}
processes:
  block:
    count: rest
    constants:
      cells: block_size(n, count, me)
      west: me - 1 if me > 0 else none
      east: me + 1 if me < count - 1 else none
    variables:
      u: double[cells + 2]
      v: double[cells + 2]
      total: double
    steps:
      - require: cells > 0
        message: "{n} cells are too few for {count} ranks"
      - if: me == 0
        then:
          - set: u[0] = 100
          - set: v[0] = 100
      - for: sweep in range(sweeps)
        do:
          - exchange: u[cells]
            into: u[0]
            channel: right
            to: east
            from: west
          - exchange: u[1]
            into: u[cells + 1]
            channel: left
            to: west
            from: east
          - code: average the neighbours
            changes: [v]
            c: |
              for (int i = 1; i <= cells; i++)
                  v[i] = (u[i - 1] + u[i + 1]) / 2;
            python: |
              v[1:-1] = (u[:-2] + u[2:]) / 2
          - swap: [u, v]
      - reduce: sum(u[1:cells + 1])
        into: total
      - if: me == 0
        then:
          - print: "mean {total / n:.6f}"
