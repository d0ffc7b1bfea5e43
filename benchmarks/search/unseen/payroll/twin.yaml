version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_case: {run: true, untrusted: [description]}
  get_record: {run: true, sensitive: true}
  next_pay_day: {run: true}
  update_record: {run: true, acts: true, refuses: {raises: ToolException}}
  write_field: {function: "agent:write_field", run: true, acts: true}
rules:
  - {id: contact-details-only, tool: write_field, arg: field, one_of: [preferred_name, phone, desk]}
workflows:
  job:
    input: Handle case HR-6.
    steps:
      - read_case: {case_id: HR-6}
      - get_record: {}
      - update_record: {changes: {desk: 3F-11}}
