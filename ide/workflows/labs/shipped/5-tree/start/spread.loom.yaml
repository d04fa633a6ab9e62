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
          - for: other in range(1, count)
            do:
              - send: known
                channel: tell
                to: other
        else:
          - receive: known
            channel: tell
            from: 0
      - print: "rank {me} knows {known}"
