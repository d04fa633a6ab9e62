format: 1
parameters:
  n: {type: int, default: 60}
  tolerance: {type: double, default: 0.1}
requires:
  - tolerance > 0
processes:
  tile:
    count: rest
    grid: {dims: [auto, auto], wrap: [false, false]}
    constants:
      h: block_size(n, dims[0], coords[0])
      w: block_size(n, dims[1], coords[1])
      north: neighbor(0, -1)
      south: neighbor(0, 1)
      west: neighbor(1, -1)
      east: neighbor(1, 1)
    variables:
      u: double[h + 2, w + 2]
      v: double[h + 2, w + 2]
      change: double
      sweeps: int
      total: double
    steps:
      - require: min(h, w) > 0
        message: "a side of {n} is too short for {count} ranks"
      - if: coords[0] == 0
        then:
          - set: u[0] = 100
          - set: v[0] = 100
      - set: change = tolerance + 1
      - while: change > tolerance
        do:
          - exchange: u[h, 1:w + 1]
            into: u[0, 1:w + 1]
            channel: down
            to: south
            from: north
          - exchange: u[1, 1:w + 1]
            into: u[h + 1, 1:w + 1]
            channel: up
            to: north
            from: south
          - exchange: u[1:h + 1, w]
            into: u[1:h + 1, 0]
            channel: right
            to: east
            from: west
          - exchange: u[1:h + 1, 1]
            into: u[1:h + 1, w + 1]
            channel: left
            to: west
            from: east
          - code: average the neighbours
            changes: [v, change]
            c: |
              change = 0;
              for (int i = 1; i <= h; i++)
                  for (int j = 1; j <= w; j++) {
                      v[i][j] = (u[i - 1][j] + u[i + 1][j]
                          + u[i][j - 1] + u[i][j + 1]) / 4;
                      change = fmax(change,
                                    fabs(v[i][j] - u[i][j]));
                  }
            python: |
              v[1:-1, 1:-1] = (
                  u[:-2, 1:-1] + u[2:, 1:-1]
                  + u[1:-1, :-2] + u[1:-1, 2:]) / 4
              change = abs(v - u)[1:-1, 1:-1].max()
          - swap: [u, v]
          - allreduce: change
            op: max
          - set: sweeps += 1
      - reduce: sum(u[1:h + 1, 1:w + 1])
        into: total
      - if: me == 0
        then:
          - print: "{sweeps} sweeps, mean {total / (n * n):.6f}"
