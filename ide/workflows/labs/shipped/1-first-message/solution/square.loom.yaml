format: 1
name: square
language: c
parameters:
  number: {type: int, default: 7}
processes:
  asker:
    count: 1
    variables:
      answer: int
    steps:
      - send: number
        channel: question
      - receive: answer
        channel: reply
      - print: "{number} squared is {answer}"
  helper:
    count: 1
    variables:
      heard: int
    steps:
      - receive: heard
        channel: question
      - send: heard * heard
        channel: reply
