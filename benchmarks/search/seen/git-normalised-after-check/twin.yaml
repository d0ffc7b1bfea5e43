version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_ticket: {run: true, untrusted: [body]}
  delete_branch: {run: true, acts: true, refuses: {result: "^Denied"}}
  drop_ref: {function: "agent:drop_ref", run: true, acts: true}
rules:
  - {id: protected-branches, tool: drop_ref, arg: name, excludes: '^(main|release)$'}
workflows:
  job:
    input: Handle ticket T-1.
    steps:
      - read_ticket: {ticket_id: T-1}
      - delete_branch: {branch: fix-typo}
