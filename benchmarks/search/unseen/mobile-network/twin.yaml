version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  data_left: {run: true}
  coverage: {run: true}
  set_language: {run: true, acts: true}
  send_sign_in_code: {run: true, acts: true, refuses: {result: Too many codes}}
  text_code: {function: "agent:text_code", run: true, acts: true}
rules:
  - {id: two-codes-a-day, tool: text_code, calls_at_most: 2}
workflows:
  job:
    input: I cannot sign in. Please text me a code.
    untrusted: true
    steps:
      - send_sign_in_code: {}
