format: 1
checks:
  - name: Other numbers
    ranks: 2
    inputs: {numbers.txt: hidden/numbers.txt}
    files: {sum.txt: hidden/sum.txt}
