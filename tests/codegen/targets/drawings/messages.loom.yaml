# 3 ranks:
# | a columns 0 0 11 0 0 14 / 0 0 0 0 0 0 0 0 21 0 23 0
# | a grew 2 0 1 / rows 1 2 3 4 5 6
# | a late 41 from 1 / copies 0 1 2
# | a body 5 0 2.5 0
# | a select 70 71 other 5 stops 2
# | b0 replaced 1 kept 8 nobody true
# | b1 replaced 0 kept 8 nobody true
format: 1
name: messages
parameters:
  how: {type: string, default: synchronous}
types:
  Body: {id: int, pos: "double[3]"}
processes:
  a:
    count: 1
    variables:
      u: double[2, 3]
      cube: int[2, 2, 3]
      grown: int[]
      rows: int[,]
      late: int
      who: int
      copies: long[3]
      body: Body
      got: int[2]
      value: int
      other: int
      stops: int
      k: int
    steps:
      - set: k = 2
      - receive: u[:, k]
        channel: column
        from: 1
      - receive: cube[:, 0:k - 1, 0:3:2]
        channel: planes
        from: 0
      - set: cube[1, 0, 2] = 21
      - set: cube[1, 1, 1] = cube[0, 0, 0] + cube[0, 0, 2] + cube[1, 0, 0]
      - set: cube[0] = 0
      - set: cube[1, 0, 0] = 0
      - print: "a columns {u} / {cube}"
      - receive: grown
        channel: growing
        from: any
      - resize: rows[0, 2]
      - receive: rows
        channel: table
        from: 0
      - print: "a grew {len(grown)} {grown} / rows {rows}"
      - receive: late
        channel: slow
        from: any
        sender: who
        request: all
      - for: i in range(3)
        do:
          - receive: copies[i]
            channel: counters
            from: 0
            request: all
      - wait: all
      - print: "a late {late} from {who} / copies {copies}"
      - receive: body
        channel: bodies
        from: 1
      - print: "a body {body.id} {body.pos}"
      - while: stops < b.count
        do:
          - select:
              - receive: value
                channel: data
                sender: who
                do:
                  - set: got[who] = value
              - receive: null
                channel: stop
                do:
                  - set: stops += 1
      - receive: other
        channel: aside
        from: 0
      - print: "a select {got} other {other} stops {stops}"
  b:
    count: rest
    variables:
      v: double[2, 3]
      four: int[4]
      list: int[]
      six: int[3, 2]
      bodies: Body[2]
      mine: int
      kept: int
      who: int
    steps:
      - if: me == 1
        then:
          - set: v[0, 1] = 11
          - set: v[1, 1] = 14
          - send: v[:, 1]
            channel: column
            mode: how
          - resize: list[2]
          - set: list[1] = 1
          - send: list
            channel: growing
            mode: buffered
          - send: 40 + me
            channel: slow
            mode: how
            request: out
          - wait: out
          - set: bodies[1].id = 5
          - set: bodies[1].pos[1] = 2.5
          - send: bodies[1]
            channel: bodies
        else:
          - set: four[0] = 3
          - set: four[1] = 20
          - send: four
            channel: planes
          - for: i in range(6)
            do:
              - set: six[i // 2, i % 2] = i + 1
          - send: six
            channel: table
          - for: i in range(3)
            do:
              - send: i
                channel: counters
                request: out
          - wait: out
          - send: 5
            channel: aside
            mode: buffered
      - send: 70 + me
        channel: data
      - send: null
        channel: stop
      - set: mine = me
      - exchange: mine
        channel: turn
        to: (me + 1) % count
        from: (me - 1) % count
      - set: kept = 8
      - send: kept
        channel: void
        to: none
      - receive: kept
        channel: void
        from: none
        sender: who
      - print: "b{me} replaced {mine} kept {kept} nobody {who == none}"
