format: 1
name: rod
language: c
parameters:
  n: {type: int, default: 12}
  ticks: {type: int, default: 10}
requires:
  - n >= size
processes:
  piece:
    count: rest
    grid: {dims: [auto], wrap: [false]}
    constants:
      h: block_size(n, count, me)
      first: block_start(n, count, me)
      left: neighbor(0, -1)
      right: neighbor(0, 1)
    variables:
      u: double[h + 2]
      fresh: double[h + 2]
      rod: double[n]
    steps:
      - for: i in range(h)
        do:
          - set: u[i + 1] = (first + i) * 37 % 100
      - for: tick in range(ticks)
        do:
          - exchange: u[1]
            into: u[h + 1]
            channel: leftwards
            to: left
            from: right
          - exchange: u[h]
            into: u[0]
            channel: rightwards
            to: right
            from: left
          - code: let the heat flow
            changes: [fresh]
            c: |
              for (int i = 1; i <= h; i++)
                  fresh[i] = u[i] + 0.25 * (u[i - 1] - 2 * u[i] + u[i + 1]);
            python: |
              fresh[1:-1] = u[1:-1] + 0.25 * (u[:-2] - 2 * u[1:-1] + u[2:])
          - swap: [u, fresh]
      - gather: u[1:h + 1]
        into: rod
        counts: block_size(n, count, r)
      - if: me == 0
        then:
          - print: "the heat left is {sum(rod):.6f}"
          - code: write the temperatures
            changes: []
            c: |
              FILE *out = fopen("rod.txt", "w");
              if (!out)
                  fail("cannot write rod.txt");
              for (int i = 0; i < n; i++)
                  fprintf(out, "%.6f\n", rod[i]);
              fclose(out);
            python: |
              np.savetxt("rod.txt", rod, fmt="%.6f")
