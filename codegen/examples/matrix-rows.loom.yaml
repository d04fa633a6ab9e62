# A matrix product by blocks of rows: scatter A, broadcast B, gather C.
format: 1
name: matrix-rows
language: c
parameters:
  n: {type: int, default: 200}
requires:
  - n >= 1
processes:
  node:
    count: rest
    constants:
      rows: block_size(n, count, me)
    variables:
      # Only the root holds all of A and C.
      a: double[n if me == 0 else 0, n]
      b: double[n, n]
      c: double[n if me == 0 else 0, n]
      my_a: double[rows, n]
      my_c: double[rows, n]
    steps:
      - if: me == 0
        then:
          - code: fill A and B
            changes: [a, b]
            cost: 4e-9 * n * n
            c: |
              for (int i = 0; i < n; i++)
                  for (int j = 0; j < n; j++) {
                      a[i][j] = (i + 2 * j) % 7;
                      b[i][j] = (3 * i + j) % 5;
                  }
            python: |
              i, j = np.indices((n, n))
              a = (i + 2 * j) % 7
              b = (3 * i + j) % 5
      - scatter: a
        into: my_a
        counts: block_size(n, count, r)
      - broadcast: b
      - code: multiply my rows
        changes: [my_c]
        cost: 1e-9 * rows * n * n
        c: |
          for (int i = 0; i < rows; i++)
              for (int k = 0; k < n; k++)
                  for (int j = 0; j < n; j++)
                      my_c[i][j] += my_a[i][k] * b[k][j];
        python: |
          my_c = my_a @ b
      - gather: my_c
        into: c
        counts: block_size(n, count, r)
      - if: me == 0
        then:
          - print: "sum {sum(c):.0f}, corners {c[0, 0]:.0f} {c[0, n - 1]:.0f} {c[n - 1, 0]:.0f} {c[n - 1, n - 1]:.0f}"
