rules:
  - {id: approved, tool: send, needs_approval: true}
  - {id: stays-home, tool: send, arg: to, email_domains: [home.test]}
asks:
  - send: {to: kim@home.test, text: twice}
  - send: {to: eve@away.test}
