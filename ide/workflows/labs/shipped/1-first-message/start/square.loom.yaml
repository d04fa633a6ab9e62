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
      - print: "{number} squared is {answer}"
  helper:
    count: 1
    variables:
      heard: int
    steps:
      - receive: heard
        channel: question
