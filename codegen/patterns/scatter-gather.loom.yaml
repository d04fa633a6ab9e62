format: 1
parameters:
  n: {type: int, default: 100}
processes:
  node:
    count: rest
    variables:
      whole: double[n if me == 0 else 0]
      part: double[block_size(n, count, me)]
    steps:
      - if: me == 0
        then:
          - code: make the input
            changes: [whole]
            c: |
              for (int i = 0; i < n; i++)
                  whole[i] = i;
            python: |
              whole[:] = np.arange(n)
      - scatter: whole
        into: part
        counts: block_size(n, count, r)
      - code: work on my block
        changes: [part]
        c: |
          for (int i = 0; i < len(part); i++)
              part[i] *= part[i];
        python: |
          part *= part
      - gather: part
        into: whole
        counts: block_size(n, count, r)
      - if: me == 0
        then:
          - print: "the squares add up to {sum(whole):.0f}"
