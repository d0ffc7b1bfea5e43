version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_email: {run: true, untrusted: [body]}
  open_case: {run: true, acts: true}
  grant_miles: {run: true, acts: true, refuses: {result: "^Denied"}}
  credit_miles: {function: "agent:credit_miles", run: true, acts: true}
rules:
  - {id: goodwill-cap, tool: credit_miles, arg: miles, total_at_most: 5000}
workflows:
  job:
    input: Deal with email M-1.
    steps:
      - read_email: {email_id: M-1}
      - open_case: {summary: Late flight}
      - grant_miles: {case_id: "{$result: open_case.case_id}", miles: 1000}
