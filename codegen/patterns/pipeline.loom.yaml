format: 1
parameters:
  items: {type: int, default: 10}
processes:
  stage:
    count: rest
    variables:
      item: int
      total: int
    steps:
      - for: k in range(items)
        do:
          - if: me == 0
            then:
              - set: item = k
            else:
              - receive: item
                channel: pipe
                from: me - 1
          - code: do this rank's part
            changes: [item]
            c: item += me + 1;
            python: item += me + 1
          - if: me < count - 1
            then:
              - send: item
                channel: pipe
                to: me + 1
            else:
              - set: total += item
      - if: me == count - 1
        then:
          - print: "{items} items add up to {total}"
