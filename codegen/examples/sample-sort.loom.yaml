# Sample sort: agree on splitters, tell each rank how much is coming, and send every key to its bucket.
format: 1
name: sample-sort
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
      keys: int[block_size(n, count, me)]
      sample: int[count]
      samples: int[count * count]
      going: int[count]
      coming: int[count]
      bucket: int[]
      before: long
      checksum: long
    steps:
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
      - for: i in range(count)
        do:
          - set: sample[i] = keys[i * len(keys) // count]
      - allgather: sample
        into: samples
      # Every count-th of the sorted samples is a splitter: the first key of a bucket.
      - code: count my keys for each bucket
        changes: [samples, going]
        cost: 2e-9 * len(keys)
        c: |
          qsort(samples, count * count,
                sizeof(int), ascending);
          int to = 0;
          for (int i = 0; i < len(keys); i++) {
              while (to + 1 < count && keys[i]
                     >= samples[(to + 1) * count])
                  to++;
              going[to]++;
          }
        python: |
          samples.sort()
          splitters = samples[count::count]
          cuts = np.searchsorted(keys, splitters)
          going = np.diff([0, *cuts, len(keys)])
      - alltoall: going
        into: coming
      - alltoall: keys
        into: bucket
        counts: going
        into_counts: coming
      - code: sort my bucket
        changes: [bucket]
        cost: 7e-9 * n / count * ceil_log2(n // count + 1)
        c: |
          qsort(bucket, len(bucket), sizeof(int),
                ascending);
        python: |
          bucket.sort()
      # How many keys lie in the buckets before mine?
      - scan: len(bucket)
        into: before
        exclusive: true
      - code: weigh each key by its place
        changes: [checksum]
        cost: 2e-9 * n / count
        c: |
          for (int i = 0; i < len(bucket); i++) {
              long place = before + i;
              checksum += place * bucket[i] % 1009;
          }
        python: |
          places = before + np.arange(len(bucket))
          checksum = (places * bucket % 1009).sum()
      - reduce: checksum
      - if: me == 0
        then:
          - print: "{n} keys, checksum {checksum}"
