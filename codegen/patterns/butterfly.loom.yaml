format: 1
processes:
  node:
    count: rest
    constants:
      # The ranks past the last power of two hand their value to a partner, and get the result back.
      core: 1 << log2(count)
    variables:
      total: int
      theirs: int
    steps:
      - set: total = me + 1
      - if: me >= core
        then:
          - send: total
            channel: fold
            to: me - core
          - receive: total
            channel: unfold
            from: me - core
        else:
          - if: me + core < count
            then:
              - receive: theirs
                channel: fold
                from: me + core
              - code: combine
                changes: [total]
                c: total += theirs;
                python: total += theirs
          - for: level in range(log2(core))
            do:
              - exchange: total
                into: theirs
                channel: wing
                to: me ^ (1 << level)
                from: me ^ (1 << level)
              - code: combine
                changes: [total]
                c: total += theirs;
                python: total += theirs
          - if: me + core < count
            then:
              - send: total
                channel: unfold
                to: me + core
      - if: me == count - 1
        then:
          - print: "the values add up to {total}"
