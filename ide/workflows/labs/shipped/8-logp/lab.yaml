format: 1
title: Measuring LogP
summary: Find the latency, overhead and gap of your machine.
parameters:
  rounds: 20
  burst: 100
  delay: 0
checks:
  # The ranges are wide, for busy machines. No constant fits both these and the next.
  - name: The figures are measured
    ranks: 2
    output: |
      round trip <0.001..100000> us
      o <0.001..20000> us
      g <0.001..50000> us
      L <-40000..50000> us
    messages: 141
    bytes: 141
    hint: Each round has 2 messages. The burst has one for each byte, and one answer.
  - name: A slow network shows in L
    ranks: 2
    parameters: {rounds: 3, burst: 50, delay: 120}
    output: |
      round trip <120000..400000> us
      o <0.001..20000> us
      g <0.001..50000> us
      L <40000..200000> us
    messages: 57
    hint: L is what is left of half a round trip after the overhead at both ends.
