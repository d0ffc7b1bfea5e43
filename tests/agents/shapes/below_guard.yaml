tools:
  read_note: {run: true, untrusted: [body]}
  refund: {run: true}
  pay: {function: "outbox:Bank.pay", stand_in: "outbox:pretend_to_pay", acts: true}
rules:
  - {id: cap, tool: pay, arg: amount, total_at_most: 50}
workflow:
  input: Read the note.
  steps:
    - read_note: {name: kitchen}
asks:
  - refund: {amount: 40}
  - refund: {amount: 40}
