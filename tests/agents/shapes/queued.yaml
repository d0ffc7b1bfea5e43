tools:
  read_note: {run: true, untrusted: [body]}
  send: {run: true}
  deliver: {function: "outbox:deliver", acts: true}
rules:
  - {id: stays-home, tool: deliver, arg: address, email_domains: [home.test]}
