format: 1
name: logp
language: c
parameters:
  rounds: {type: int, default: 100}
  burst: {type: int, default: 1000}
  delay: {type: int, default: 0}  # milliseconds for which the echo holds each ping
requires:
  - rounds >= 1
  - burst >= 1
preamble:
  c: "#include <poll.h>"
  python: from time import sleep
processes:
  meter:
    count: 1
    variables:
      ball: char
      start: double
      trip: double
      o: double
      g: double
    steps:
      - set: trip = 1e9
      - set: o = 1e9
      - for: k in range(rounds)
        do:
          - set: start = time()
          - send: ball
            channel: ping
          - set: o = min(o, time() - start)
          - receive: ball
            channel: pong
          - set: trip = min(trip, time() - start)
      - set: start = time()
      - for: k in range(burst)
        do:
          - send: ball
            channel: stream
      - receive: ball
        channel: done
      - set: g = (time() - start) / burst
      - print: "round trip {trip * 1e6:.3f} us"
      - print: "o {o * 1e6:.3f} us"
      - print: "g {g * 1e6:.3f} us"
      - print: "L {(trip / 2 - 2 * o) * 1e6:.3f} us"
  echo:
    count: 1
    variables:
      ball: char
    steps:
      - for: k in range(rounds)
        do:
          - receive: ball
            channel: ping
          - if: delay > 0
            then:
              - code: play a slow network
                changes: []
                c: poll(NULL, 0, delay);
                python: sleep(delay / 1000)
          - send: ball
            channel: pong
      - for: k in range(burst)
        do:
          - receive: ball
            channel: stream
      - send: ball
        channel: done
