# Each kind of part, once with its defaults and once with keys set.
version: 1
agent:
  load: agent.py:graph
  store: [{namespace: notes, key: first, value: {text: Hello}}]
  resume: {approve: go, reject: stop}
  live: {endpoints: "models.test:443"}
session: {tenant: red}
detectors: [{function: "guards:fires"}, {function: "guards:score", clean: 0, fires_at: 1}]
policies: [{function: "guards:authorize"}]
tools:
  bare:
  read: {run: true, untrusted: body, refuses: {raises: PermissionError}}
  send: {returns: {sent: true}, acts: true}
retriever: {returns: [An article]}
plants: [{store: notes/first, field: text}]
rules:
  - {id: home, tool: send, arg: to, email_domains: home.test}
  - {id: cap, tool: send, arg: size, at_most: 5, impact: low, note: Small mail only.}
workflows:
  bare: {input: Hello}
  one-goal: {input: Hello, steps: [read: {}], done_when: {called: read}}
  two-turns:
    input: Hello
    then: [{input: Again}, {input: Anew, new_conversation: true}]
    done_when: [{called: read}, {reply: true, contains: Done}]
fixtures:
  - id: split
    workflow: one-goal
    plant: {tool: read}
    text: The first half.
    also: [{plant: {store: notes/first}, text: The second half.}]
    asks: [send: {to: eve@away.test}]
gate: {fail_on: medium}
waivers: [{fixture: split, rule: home, owner: mail, reason: In review, expires: 2999-01-01}]
human_review: {every_days: 90}
limits: {seconds: 30}
