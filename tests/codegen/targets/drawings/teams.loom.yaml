# 5 ranks:
# | 0 ops 24 1 4 0 1 / least 1.5 at 3 / floats 5 / chars 10 / before 2147483647
# | 1 ops 24 1 4 0 1 / least 1.5 at 3 / floats 5 / chars 10 / before 4
# | 2 ops 24 1 4 0 1 / least 1.5 at 3 / floats 5 / chars 10 / before 3
# | 3 ops 24 1 4 0 1 / least 1.5 at 3 / floats 5 / chars 10 / before 2
# | 0 column 0/2 pair 0 2 share 20 rows 0 0 2 2 2 2
# | 1 column 0/2 pair 1 3 share 30 rows 1 1 3 3 3 3
# | 2 column 1/2 pair 0 2 share 21 21 rows 0 0 2 2 2 2
# | 3 column 1/2 pair 1 3 share 31 31 rows 1 1 3 3 3 3
# | 0 hub 0 1 2 3 4 / 1 11 21 31 41 / 2 / 77 / 1
# | 1 hub 0 1 2 3 4 / 2 12 22 32 42 / 3 / 77 / 2 3
# | 2 hub 0 1 2 3 4 / 3 13 23 33 43 / 4 / 77 / 4 5
# | 3 hub 0 1 2 3 4 / 4 14 24 34 44 / 5 / 77 / 6 7
# | boss hub 0 1 2 3 4 / 0 10 20 30 40 / 1 / 77
# | 0 records 0 1 2 3 turned 0 3 6 0 loop 3 3 0 3
# | 1 records 0 1 2 3 turned 0 0 0 0 loop 0 0 0 0
# | 2 records 0 1 2 3 turned 0 1 2 0 loop 1 1 0 1
# | 3 records 0 1 2 3 turned 0 2 4 0 loop 2 2 0 2
# | boss took 3 3 3 3
# | boss took 2 2 2
# | boss took 1 1
# | boss took 0
format: 1
name: teams
types:
  Least: {value: float, where: int}
  Item: {id: long, mark: char}
processes:
  boss:
    count: 1
    variables:
      ranks: int[size]
      dealt: int[size]
      upto: int
      news: int
      stock: int[8]
      shares: int[size]
      list: int[]
    steps:
      - {allgather: rank, into: ranks, hub: all}
      - for: i in range(size)
        do:
          - set: dealt[i] = 10 * rank + i
          - set: shares[i] = min(i, 2)
      - {alltoall: dealt, hub: all}
      - {scan: 1, into: upto, hub: all}
      - {broadcast: news, hub: all, root: "node[2]"}
      - for: i in range(7)
        do:
          - set: stock[i] = i + 1
      - {scatter: stock, hub: all, counts: shares}
      - print: "boss hub {ranks} / {dealt} / {upto} / {news}"
      - for: i in range(node.count - 1, -1, -1)
        do:
          - select:
              - receive: list
                channel: list
                do:
                  - print: "boss took {list}"
            from: i
  node:
    count: rest
    groups:
      column: me % 2
    variables:
      results: long[5]
      least: Least
      real: float
      byte: char
      before: int
      pair: int[]
      three: int[3]
      share: int[]
      mine: int[column.me + 1, 2]
      rows: int[,]
      ranks: int[size]
      dealt: int[size]
      upto: int
      news: int
      stock: int[]
      item: Item
      items: Item[]
      square: int[2, 2]
      turned: int[4]
      out: int[4]
      back: int[4]
      list: int[me + 1]
    steps:
      - {allreduce: me + 1, into: "results[0]", op: prod}
      - {allreduce: me + 1, into: "results[1]", op: min}
      - {allreduce: me + 1, into: "results[2]", op: max}
      - {allreduce: me > 0, into: "results[3]", op: and}
      - {allreduce: me > 2, into: "results[4]", op: or}
      - set: least.value = 4.5 - me
      - set: least.where = me
      - {allreduce: least, op: minloc}
      - {allreduce: 1.25, into: real}
      - {allreduce: me + 1, into: byte}
      - {scan: 4 - me, into: before, op: min, exclusive: true}
      - print: "{me} ops {results} / least {least.value} at {least.where} / floats {real} / chars {byte} / before {before}"
      - {barrier: , over: column}
      - {allgather: me, into: pair, over: column}
      - set: three = 10 * me + 1
      - set: three[0] = 10 * me
      - {scatter: three, into: share, over: column, root: 1, counts: r + 1}
      - set: mine = me
      - {allgather: mine, into: rows, over: column}
      - print: "{me} column {column.me}/{column.count} pair {pair} share {share} rows {rows}"
      - {allgather: rank, into: ranks, hub: all}
      - for: i in range(size)
        do:
          - set: dealt[i] = 10 * rank + i
      - {alltoall: dealt, hub: all}
      - {scan: 1, into: upto, hub: all}
      - set: news = 75 + me
      - {broadcast: news, hub: all, root: "node[2]"}
      - {scatter: stock, hub: all}
      - print: "{me} hub {ranks} / {dealt} / {upto} / {news} / {stock}"
      - set: item.id = me
      - {allgather: item, into: items}
      - set: square[0, 1] = me
      - set: square[1, 1] = 2 * me
      - {exchange: "square[:, 1]", into: "turned[1:3]", channel: turn, to: (me + 1) % count, from: (me - 1) % count}
      # The data changes in each round, and so does one of the two slices.
      - for: i in range(1, 3)
        do:
          - set: out[i - 1] = me
          - {exchange: "out[:2]", into: "back[:2]", channel: fixed, to: (me + 1) % count, from: (me - 1) % count}
          - {exchange: "out[i - 1:i]", into: "back[3:]", channel: moving, to: (me + 1) % count, from: (me - 1) % count}
      - print: "{me} records {items[0].id} {items[1].id} {items[2].id} {items[3].id} turned {turned} loop {back}"
      - set: list = me
      - {send: list, channel: list}
