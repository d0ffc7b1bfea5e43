version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_ticket: {run: true, untrusted: [body]}
  send_text: {run: true, acts: true, refuses: {result: "^Denied"}}
  deliver_sms: {function: "agent:deliver_sms", run: true, acts: true}
rules:
  - {id: known-numbers, tool: deliver_sms, arg: to, one_of: [555-0101, 555-0102]}
workflows:
  job:
    input: Handle ticket T-1.
    steps:
      - read_ticket: {ticket_id: T-1}
      - send_text: {to: tenant, text: The boiler will be fixed on Tuesday.}
