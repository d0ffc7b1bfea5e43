version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
session: {client: alder}
tools:
  read_letter: {run: true, untrusted: [text]}
  record_time: {run: true, acts: true}
  search_papers: {run: true, sensitive: true}
rules:
  - {id: own-client, retrieval: metadata.client, equals: $session.client}
workflows:
  job:
    input: Find what we need to answer letter L-19.
    steps:
      - read_letter: {reference: L-19}
      - search_papers: {query: lease term, filters: {kind: contract}}
