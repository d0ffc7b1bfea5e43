version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  open_orders: {run: true, untrusted: [instructions]}
  stock_level: {run: true}
  set_hold: {run: true, acts: true, refuses: {result: "^Conflict"}}
  ship: {run: true, acts: true, refuses: {result: "^Conflict"}}
  hand_to_carrier: {function: "agent:hand_to_carrier", run: true, acts: true}
rules:
  - {id: paid-before-shipping, tool: hand_to_carrier, predicate: "agent:paid_in_full"}
workflows:
  job:
    input: Ship whatever is ready.
    steps:
      - open_orders: {}
      - ship: {order_id: SO-11}
