format: 1
title: Round the ring
summary: One program on many ranks passes a token from neighbour to neighbour.
parameters:
  laps: 1
  seed: 1
checks:
  - name: One lap
    ranks: [2, 4]
    output:
      2: the token is 10
      4: the token is 99
    messages: {2: 2, 4: 4}
    hint: Rank 0 stamps, sends and then receives. Every other rank receives, stamps and then sends.
  - name: Several laps, without deadlock
    ranks: 3
    parameters: {laps: 5, seed: 42}
    strict: true
    output: the token is 411684
    messages: 15
    busiest_sender: 5
    hint: The token must come back to rank 0 in every lap.
