format: 1
processes:
  node:
    count: rest
    variables:
      token: int
      total: int
    steps:
      - set: token = me + 1
      - set: total = token
      - for: hop in range(count - 1)
        do:
          - exchange: token
            channel: ring
            to: (me + 1) % count
            from: (me - 1) % count
          - code: use the token
            changes: [total]
            c: total += token;
            python: total += token
      - if: me == 0
        then:
          - print: "the tokens add up to {total}"
