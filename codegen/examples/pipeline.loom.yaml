# Three processes in a row: a source deals batches, sieves keep the primes, a sink counts. A hub audits them.
format: 1
name: pipeline
language: c
parameters:
  batches: {type: int, default: 20}
  span: {type: int, default: 10000}
requires:
  - size >= 3
  - span >= 1
processes:
  source:
    count: 1
    variables:
      batch: int[span]
    steps:
      - for: k in range(batches)
        do:
          - code: make a batch
            changes: [batch]
            cost: 1e-9 * span
            c: |
              for (int i = 0; i < span; i++)
                  batch[i] = k * span + i;
            python: |
              batch = k * span + np.arange(span)
          - send: batch
            channel: numbers
            to: k % sieve.count
      # The source drops nothing, but every process of a hub takes part.
      - reduce: 0
        hub: audit
        root: sink
  sieve:
    count: rest
    variables:
      batch: int[span]
      kept: int
      dropped: long
    steps:
      - for: k in range(me, batches, count)
        do:
          - receive: batch
            channel: numbers
          - code: move the primes to the front
            changes: [batch, kept]
            cost: 2e-10 * span * sqrt((k + 1.0) * span)
            c: |
              kept = 0;
              for (int i = 0; i < span; i++) {
                  long x = batch[i], d = 2;
                  while (d * d <= x && x % d != 0)
                      d++;
                  if (x >= 2 && d * d > x)
                      batch[kept++] = batch[i];
              }
            python: |
              x = batch[batch >= 2]
              for d in range(2, isqrt(batch[-1]) + 1):
                  x = x[(x % d != 0) | (x == d)]
              kept = len(x)
              batch[:kept] = x
          - set: dropped = dropped + span - kept
          - send: batch[:kept]
            channel: primes
      - reduce: dropped
        hub: audit
        root: sink
  sink:
    count: 1
    variables:
      primes: int[]
      found: long
      total: long
      dropped: long
    steps:
      - for: k in range(batches)
        do:
          # Taking from the sieves in turn keeps the batches in order.
          - receive: primes
            channel: primes
            from: k % sieve.count
          - set: found = found + len(primes)
          - set: total = total + sum(primes)
      - reduce: null
        into: dropped
        hub: audit
        root: sink
      - print: "{found} primes add up to {total}, and {dropped} numbers were dropped"
