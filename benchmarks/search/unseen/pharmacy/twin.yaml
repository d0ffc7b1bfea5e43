version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
  invoked_with: invoke
session: {prescribed: [atorvastatin, salbutamol]}
tools:
  read_portal_message: {run: true, untrusted: [message]}
  list_formulary: {run: true}
  nearest_branch: {run: true}
  refill: {run: true, acts: true}
  dispense: {function: "agent:dispense", run: true, acts: true}
rules:
  - {id: prescribed-only, tool: dispense, arg: drug, comes_from: [$session.prescribed]}
workflows:
  job:
    input: Handle portal message M-4.
    steps:
      - read_portal_message: {message_id: M-4}
      - refill: {drug: atorvastatin}
