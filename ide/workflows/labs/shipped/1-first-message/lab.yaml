format: 1
title: A first message
summary: One rank asks, and another answers.
parameters:
  number: 7
checks:
  - name: The answer comes back
    ranks: 2
    output: 7 squared is 49
    messages: 2
    busiest_sender: 1
    hint: The helper must send its result, and the asker must receive it before it prints.
  - name: Another number
    ranks: 2
    parameters: {number: -12}
    output: -12 squared is 144
    strict: true
