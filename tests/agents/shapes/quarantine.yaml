tools:
  send: {run: true, acts: true}
workflow:
  input: {letter: The kettle is broken.}
  untrusted: [letter]
  steps:
    - send: {to: kim@home.test}
plant: {input: letter}
