# A master hands out ranges of numbers, and whichever worker is free counts the primes in the next.
format: 1
name: farm
language: c
parameters:
  tasks: {type: int, default: 24}
  span: {type: int, default: 10000}
requires:
  - size >= 2
processes:
  master:
    count: 1
    variables:
      found: int
      primes: long
      idle: int
    steps:
      # Each report also asks for work, so one more report comes from each worker than it gets tasks.
      - for: k in range(tasks + worker.count)
        do:
          - receive: found
            channel: report
            from: any
            sender: idle
          - set: primes = primes + found
          - if: k < tasks
            then:
              - send: k
                channel: task
                to: idle
            else:
              - send: null
                channel: stop
                to: idle
      - print: "{primes} primes below {tasks * span}"
  worker:
    count: rest
    variables:
      task: int
      found: int
    steps:
      - while: true
        do:
          - send: found
            channel: report
          - select:
              - receive: task
                channel: task
                do:
                  - code: count primes
                    changes: [found]
                    cost: 2e-10 * span * sqrt((task + 1.0) * span)
                    c: |
                      found = 0;
                      for (long n = (long)task * span; n < (task + 1L) * span; n++) {
                          long divisor = 2;
                          while (divisor * divisor <= n && n % divisor != 0)
                              divisor++;
                          found += n >= 2 && divisor * divisor > n;
                      }
                    python: |
                      numbers = np.arange(max(task * span, 2), (task + 1) * span)
                      for divisor in range(2, isqrt((task + 1) * span) + 1):
                          numbers = numbers[(numbers % divisor != 0) | (numbers == divisor)]
                      found = len(numbers)
              - receive: null
                channel: stop
                do:
                  - break
