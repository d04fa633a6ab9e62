# N queens with MPI and threads: ranks deal out the boards' first two rows, and each rank's threads search on from them.
format: 1
name: queens
language: cpp
parameters:
  n: {type: int, default: 12}  # the board's width
  schedule: {type: string, default: dynamic}  # or static
requires:
  - 2 <= n <= 20
preamble:
  c: |
    // The ways to fill the remaining rows. Each mask has a bit for each square of this row that is attacked.
    static long complete(int all, int columns, int left, int right)
    {
        if (columns == all)
            return 1;
        long ways = 0;
        for (int safe = all & ~(columns | left | right); safe; safe &= safe - 1) {
            int queen = safe & -safe;
            ways += complete(all, columns | queen, ((left | queen) << 1) & all, (right | queen) >> 1);
        }
        return ways;
    }
  python: |
    def complete(everywhere, columns, left, right):
        """The ways to fill the remaining rows. Each mask has a bit for each square of this row that is attacked."""
        if columns == everywhere:
            return 1
        ways, safe = 0, everywhere & ~(columns | left | right)
        while safe:
            queen = safe & -safe
            ways += complete(everywhere, columns | queen, (left | queen) << 1, (right | queen) >> 1)
            safe ^= queen
        return ways
processes:
  node:
    count: rest
    variables:
      first: int
      second: int
      found: long
      total: long
    steps:
      - parallel: board in range(me, n * n, count)
        reduction: sum(found)
        private: first, second
        schedule: schedule
        chunk: 1
        do:
          - set: first = 1 << board // n
          - set: second = 1 << board % n
          - if: abs(board // n - board % n) > 1
            then:
              - code: search from these two queens
                changes: [found]
                cost: 4e-4 * 5.0 ** (n - 12)
                c: |
                  found += complete((1 << n) - 1, first | second, first << 2 | second << 1, first >> 2 | second >> 1);
                python: |
                  found += complete((1 << n) - 1, first | second, first << 2 | second << 1, first >> 2 | second >> 1)
      - reduce: found
        into: total
      - if: me == 0
        then:
          - print: "{n} queens: {total} solutions"
