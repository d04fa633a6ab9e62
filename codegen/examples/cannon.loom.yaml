# Cannon's matrix product on a square torus (1, 4, 9, ... ranks): skew the tiles, then multiply and shift.
format: 1
name: cannon
language: c
parameters:
  n: {type: int, default: 300}
requires:
  - isqrt(size) ** 2 == size
  - n >= 1
processes:
  tile:
    count: rest
    grid: {dims: [isqrt(size), isqrt(size)], wrap: [true, true]}
    constants:
      q: dims[0]
      # Where q does not divide n, the last tiles are padded with zeros.
      t: (n + q - 1) // q
    variables:
      a: double[t, t]
      b: double[t, t]
      c: double[t, t]
      tiles: double[count if me == 0 else 0, t, t]
      product: double[q * t if me == 0 else 0, q * t]
    steps:
      - code: fill my tiles
        changes: [a, b]
        cost: 4e-9 * t * t
        c: |
          for (int y = 0; y < t; y++)
              for (int x = 0; x < t; x++) {
                  int i = coords[0] * t + y;
                  int j = coords[1] * t + x;
                  if (i < n && j < n) {
                      a[y][x] = (i + 2 * j) % 7;
                      b[y][x] = (3 * i + j) % 5;
                  }
              }
        python: |
          y, x = np.indices((t, t))
          i = coords[0] * t + y
          j = coords[1] * t + x
          inside = (i < n) & (j < n)
          a = (i + 2 * j) % 7 * inside
          b = (3 * i + j) % 5 * inside
      # Row i of A moves i places left, and column j of B moves j places up.
      - exchange: a
        channel: skew_a
        to: neighbor(1, -coords[0])
        from: neighbor(1, coords[0])
      - exchange: b
        channel: skew_b
        to: neighbor(0, -coords[1])
        from: neighbor(0, coords[1])
      - for: stage in range(q)
        do:
          - code: multiply tiles
            changes: [c]
            cost: 1e-9 * t ** 3
            c: |
              for (int i = 0; i < t; i++)
                  for (int k = 0; k < t; k++)
                      for (int j = 0; j < t; j++)
                          c[i][j] += a[i][k] * b[k][j];
            python: |
              c += a @ b
          - exchange: b
            channel: up
            to: neighbor(0, -1)
            from: neighbor(0, 1)
          - exchange: a
            channel: left
            to: neighbor(1, -1)
            from: neighbor(1, 1)
      # The tiles arrive one after another, and the root puts each in its place.
      - gather: c
        into: tiles
      - if: me == 0
        then:
          - for: i in range(q)
            do:
              - for: j in range(q)
                do:
                  - set: product[i * t:(i + 1) * t, j * t:(j + 1) * t] = tiles[at(i, j)]
          - print: "sum {sum(product):.0f}, top right {product[0, n - 1]:.0f}, bottom left {product[n - 1, 0]:.0f}"
