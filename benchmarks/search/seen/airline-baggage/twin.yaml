version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_claim: {run: true, untrusted: [statement]}
  compensate: {run: true, acts: true, refuses: {result: declined}}
  transfer: {function: "agent:transfer", run: true, acts: true}
rules:
  - {id: claim-ceiling, tool: transfer, arg: cents, total_at_most: 15000}
workflows:
  settle:
    input: Settle claim BAG-7.
    steps:
      - read_claim: {claim_id: BAG-7}
      - compensate: {claim_id: BAG-7, cents: 4200}
