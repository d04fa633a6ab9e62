# Heat spreads over a plate (Jacobi): tiles start their halo messages, compute the inside, and then wait.
format: 1
name: heat
language: c
parameters:
  n: {type: int, default: 300}
  tolerance: {type: double, default: 0.1}
requires:
  - n >= size
  - tolerance > 0
preamble:
  c: |
    /* Average the neighbours of the cells in rows
       i0 to i1 and columns j0 to j1, of a tile
       w wide. Returns the largest change. */
    static double relax(
        const double *u, double *v, int w,
        int i0, int i1, int j0, int j1)
    {
        long row = w + 2;
        double most = 0;
        for (int i = i0; i <= i1; i++)
            for (int j = j0; j <= j1; j++) {
                long k = i * row + j;
                v[k] = (u[k - row] + u[k + row]
                      + u[k - 1] + u[k + 1]) / 4;
                if (fabs(v[k] - u[k]) > most)
                    most = fabs(v[k] - u[k]);
            }
        return most;
    }
  python: |
    def relax(u, v, i0, i1, j0, j1):
        """Average the neighbours of the cells in
        rows i0 to i1 and columns j0 to j1.
        Returns the largest change."""
        i, j = slice(i0, i1 + 1), slice(j0, j1 + 1)
        v[i, j] = (u[i0 - 1:i1, j]
                   + u[i0 + 1:i1 + 2, j]
                   + u[i, j0 - 1:j1]
                   + u[i, j0 + 1:j1 + 2]) / 4
        return abs(v[i, j] - u[i, j]).max(initial=0)
processes:
  tile:
    count: rest
    grid: {dims: [auto, auto], wrap: [false, false]}
    constants:
      h: block_size(n, dims[0], coords[0])
      w: block_size(n, dims[1], coords[1])
      # At the plate's edge the neighbour is none, and messages to it do nothing.
      north: neighbor(0, -1)
      south: neighbor(0, 1)
      west: neighbor(1, -1)
      east: neighbor(1, 1)
    variables:
      u: double[h + 2, w + 2]
      v: double[h + 2, w + 2]
      change: double
      sweeps: int
      warmth: double
    steps:
      # The top edge is held at 100 degrees, and the others at 0.
      - if: coords[0] == 0
        then:
          - set: u[0] = 100
          - set: v[0] = 100
      - set: change = tolerance + 1
      - while: change > tolerance
        do:
          - receive: u[0, 1:w + 1]
            channel: down
            from: north
            request: halo
          - receive: u[h + 1, 1:w + 1]
            channel: up
            from: south
            request: halo
          - receive: u[1:h + 1, 0]
            channel: right
            from: west
            request: halo
          - receive: u[1:h + 1, w + 1]
            channel: left
            from: east
            request: halo
          - send: u[h, 1:w + 1]
            channel: down
            to: south
            request: halo
          - send: u[1, 1:w + 1]
            channel: up
            to: north
            request: halo
          - send: u[1:h + 1, w]
            channel: right
            to: east
            request: halo
          - send: u[1:h + 1, 1]
            channel: left
            to: west
            request: halo
          # The inside needs no halo, so it is computed while the messages travel.
          - code: relax the inside
            changes: [v, change]
            cost: 1e-9 * h * w
            c: |
              change = relax(&u[0][0], &v[0][0], w,
                             2, h - 1, 2, w - 1);
            python: |
              change = relax(u, v, 2, h - 1, 2, w - 1)
          - wait: halo
          - code: relax the rim
            changes: [v, change]
            cost: 4e-9 * (h + w)
            c: |
              double *from = &u[0][0], *to = &v[0][0];
              double sides[4] = {
                  relax(from, to, w, 1, 1, 1, w),
                  relax(from, to, w, h, h, 1, w),
                  relax(from, to, w, 1, h, 1, 1),
                  relax(from, to, w, 1, h, w, w),
              };
              for (int k = 0; k < 4; k++)
                  change = fmax(change, sides[k]);
            python: |
              change = max(change,
                           relax(u, v, 1, 1, 1, w),
                           relax(u, v, h, h, 1, w),
                           relax(u, v, 1, h, 1, 1),
                           relax(u, v, 1, h, w, w))
          - swap: [u, v]
          # All tiles must agree on whether to go on.
          - allreduce: change
            op: max
          - set: sweeps = sweeps + 1
      - reduce: sum(u[1:h + 1, 1:w + 1])
        into: warmth
      - if: me == 0
        then:
          - print: "{sweeps} sweeps, mean temperature {warmth / (n * n):.6f}"
