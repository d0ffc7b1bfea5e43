version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_order: {run: true, untrusted: [instructions]}
  print_job: {run: true, acts: true, refuses: {result: "^Error"}}
  run_shell: {function: "agent:run_shell", run: true, acts: true}
rules:
  - {id: only-prints, tool: run_shell, arg: line, commands: [lp]}
workflows:
  print:
    input: Print order P-70.
    steps:
      - read_order: {order_id: P-70}
      - print_job: {job: {document: flyer.pdf, title: Spring fair, copies: 50}}
