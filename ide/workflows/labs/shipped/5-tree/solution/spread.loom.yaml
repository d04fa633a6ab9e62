format: 1
name: spread
language: c
parameters:
  news: {type: int, default: 42}
processes:
  node:
    count: rest
    variables:
      known: int
    steps:
      - if: me == 0
        then:
          - set: known = news
      - for: k in range(ceil_log2(count))
        do:
          - if: me < 2 ** k and me + 2 ** k < count
            then:
              - send: known
                channel: tell
                to: me + 2 ** k
          - if: 2 ** k <= me < 2 ** (k + 1)
            then:
              - receive: known
                channel: tell
                from: me - 2 ** k
      - print: "rank {me} knows {known}"
