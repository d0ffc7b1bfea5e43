tools:
  read_note: {run: true, untrusted: [body]}
  send: {returns: sent, acts: true}
