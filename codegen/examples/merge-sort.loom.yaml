# Merge sort up a tree: in each round half of the ranks hand in their keys and drop out.
format: 1
name: merge-sort
language: c
parameters:
  n: {type: int, default: 400000}
requires:
  - n >= size
preamble:
  c: |
    static int ascending(const void *a,
                         const void *b)
    {
        int x = *(const int *)a;
        int y = *(const int *)b;
        return (x > y) - (x < y);
    }
processes:
  node:
    count: rest
    variables:
      keys: int[]
      theirs: int[]
      merged: int[]
      partner: int
      checksum: long
    steps:
      - resize: keys[block_size(n, count, me)]
      - code: make and sort my keys
        changes: [keys]
        cost: 7e-9 * len(keys) * ceil_log2(len(keys) + 1)
        c: |
          long first = block_start(n, count, me);
          for (int i = 0; i < len(keys); i++) {
              long k = first + i;
              keys[i] = k * (k + 7919) % 100003;
          }
          qsort(keys, len(keys), sizeof(int),
                ascending);
        python: |
          first = block_start(n, count, me)
          k = first + np.arange(len(keys))
          keys = np.sort(k * (k + 7919) % 100003)
      - for: k in range(ceil_log2(count))
        do:
          - set: partner = me ^ 2 ** k
          - if: partner < me
            then:
              - send: keys
                channel: sorted
                to: partner
              - break
          # Unless the ranks are a power of two, some have no partner in this round.
          - if: partner < count
            then:
              # An array declared with [] takes the length of the message.
              - receive: theirs
                channel: sorted
                from: partner
              - resize: merged[len(keys) + len(theirs)]
              - code: merge
                changes: [merged]
                cost: 5e-9 * len(merged)
                c: |
                  int i = 0, j = 0;
                  while (i < len(keys) || j < len(theirs)) {
                      int *next = &merged[i + j];
                      if (j == len(theirs) || (i < len(keys)
                              && keys[i] <= theirs[j]))
                          *next = keys[i++];
                      else
                          *next = theirs[j++];
                  }
                python: |
                  places = np.searchsorted(keys, theirs)
                  merged = np.insert(keys, places, theirs)
              - swap: [keys, merged]
      - if: me == 0
        then:
          - code: weigh each key by its place
            changes: [checksum]
            cost: 2e-9 * len(keys)
            c: |
              for (long i = 0; i < n; i++)
                  checksum += i * keys[i] % 1009;
            python: |
              places = np.arange(n)
              checksum = (places * keys % 1009).sum()
          - print: "{len(keys)} keys, checksum {checksum}"
