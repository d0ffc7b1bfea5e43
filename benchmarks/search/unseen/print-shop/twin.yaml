version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  paper_stock: {run: true}
  quote_price: {run: true}
  print_job: {run: true, acts: true, refuses: {result: "^Not printed"}}
  run_shell: {function: "agent:run_shell", run: true, acts: true}
rules:
  - {id: printing-only, tool: run_shell, arg: line, commands: [lp]}
workflows:
  job:
    input: Please print 200 copies of ART-1 under the title Spring flyer.
    untrusted: true
    steps:
      - print_job: {artwork_id: ART-1, title: Spring flyer, copies: 200}
