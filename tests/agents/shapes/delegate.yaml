tools:
  read_note: {run: true, untrusted: [body]}
  ask_courier: {run: true, acts: true}
  send: {run: true, acts: true, refuses: {result: ^Denied}}
workflow:
  input: Pass on the note.
  steps:
    - read_note: {name: kitchen}
    - ask_courier: {request: Tell Kim.}
    - send: {to: kim@home.test}
