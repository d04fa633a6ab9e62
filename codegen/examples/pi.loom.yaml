# Pi as the area under 4 / (1 + x * x): each rank adds a block of strips, and a reduce adds the ranks.
format: 1
name: pi
language: c
parameters:
  n: {type: int, default: 5000000}  # strips
requires:
  - n >= 1
processes:
  node:
    count: rest
    constants:
      # Where n does not divide, the first ranks get one strip more.
      first: block_start(n, count, me)
      last: block_start(n, count, me + 1)
    variables:
      area: double
      total: double
    steps:
      - code: add up my strips
        changes: [area]
        cost: 2e-9 * (last - first)
        c: |
          for (int i = first; i < last; i++) {
              double x = (i + 0.5) / n;
              area += 4 / (1 + x * x);
          }
        python: |
          x = (np.arange(first, last) + 0.5) / n
          area = (4 / (1 + x * x)).sum()
      - reduce: area
        into: total
      - if: me == 0
        then:
          - print: "pi is about {total / n:.10f}"
