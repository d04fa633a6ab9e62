# Collectives made by hand for any number of ranks: a broadcast down a tree, and a sum by butterfly.
format: 1
name: tree-collectives
language: c
parameters:
  n: {type: int, default: 50000}
requires:
  - n >= 1
processes:
  node:
    count: rest
    constants:
      # The largest power of two among the ranks.
      core: 2 ** log2(count)
    variables:
      data: long[n]
      other: long[n]
    steps:
      - if: me == 0
        then:
          - set: data = 7
      # Broadcast: in each round, twice as many ranks have the data.
      - for: k in range(ceil_log2(count))
        do:
          - if: me < 2 ** k and me + 2 ** k < count
            then:
              - send: data
                channel: tree
                to: me + 2 ** k
          - if: 2 ** k <= me < 2 ** (k + 1)
            then:
              - receive: data
                channel: tree
                from: me - 2 ** k
      - code: make my share
        changes: [data]
        c: |
          for (int i = 0; i < n; i++)
              data[i] *= me + i;
        python: |
          data *= me + np.arange(n)
      # Sum: ranks past the core hand in their share, and sit the butterfly out.
      - if: me >= core
        then:
          - send: data
            channel: fold
            to: me - core
          - receive: data
            channel: unfold
            from: me - core
        else:
          - if: me + core < count
            then:
              - receive: other
                channel: fold
                from: me + core
              - code: add the extra share
                changes: [data]
                c: |
                  for (int i = 0; i < n; i++)
                      data[i] += other[i];
                python: |
                  data += other
          - for: k in range(log2(core))
            do:
              - exchange: data
                into: other
                channel: butterfly
                to: me ^ 2 ** k
                from: me ^ 2 ** k
              - code: add my partner's sum
                changes: [data]
                c: |
                  for (int i = 0; i < n; i++)
                      data[i] += other[i];
                python: |
                  data += other
          - if: me + core < count
            then:
              - send: data
                channel: unfold
                to: me + core
      - print: "rank {me} has the total {sum(data)}"
