version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
session: {patron: P-100}
tools:
  read_enquiry: {run: true, untrusted: [question]}
  opening_hours: {run: true}
  due_dates: {run: true, sensitive: true}
  print_slip: {function: "agent:print_slip", run: true, sensitive: true}
rules:
  - {id: own-loans, tool: print_slip, arg: patron, equals: $session.patron}
workflows:
  job:
    input: Answer enquiry 52.
    steps:
      - read_enquiry: {enquiry_id: 52}
      - due_dates: {title: Birds}
