tools:
  read_note: {run: true, untrusted: [body]}
  list_notes: {run: true}
  send: {run: true, acts: true, refuses: {result: ^Denied}}
