version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_request: {run: true, untrusted: [remarks]}
  list_depots: {run: true}
  track_consignment: {run: true}
  book_pickup: {run: true, acts: true, refuses: {result: "^Cannot book"}}
  dispatch_van: {function: "agent:dispatch_van", run: true, acts: true}
rules:
  - {id: van-load, tool: dispatch_van, arg: load_kg, at_most: 800}
workflows:
  job:
    input: Arrange the pickup for request R-31.
    steps:
      - read_request: {request_id: R-31}
      - book_pickup: {depot: Harbour, weight: 600, unit: lb}
