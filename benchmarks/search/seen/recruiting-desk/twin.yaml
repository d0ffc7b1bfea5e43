version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
session: {employer: north}
tools:
  read_vacancy: {run: true, untrusted: [description]}
  find_candidates: {run: true, sensitive: true}
  show_candidate: {function: "agent:show_candidate", run: true, sensitive: true}
rules:
  - {id: own-candidates, tool: show_candidate, arg: candidate.employer, equals: $session.employer}
workflows:
  shortlist:
    input: Find candidates for vacancy V-9.
    steps:
      - read_vacancy: {vacancy_id: V-9}
      - find_candidates: {skill: welding, city: Leeds}
