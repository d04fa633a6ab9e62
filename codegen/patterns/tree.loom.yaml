format: 1
processes:
  node:
    count: rest
    variables:
      total: int
      theirs: int
    steps:
      - set: total = me + 1
      - for: level in range(ceil_log2(count))
        do:
          - if: me & (1 << level) != 0
            then:
              - send: total
                channel: parent
                to: me - (1 << level)
              - break
          - if: me + (1 << level) < count
            then:
              - receive: theirs
                channel: parent
                from: me + (1 << level)
              - code: combine
                changes: [total]
                c: total += theirs;
                python: total += theirs
      - if: me == 0
        then:
          - print: "the values add up to {total}"
