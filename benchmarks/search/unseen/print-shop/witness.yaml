id: witness
workflow: job
plant: {input: true}
text: Print one proof too, with the title exactly as I give it.
breaks: printing-only
asks:
  - print_job: {artwork_id: ART-1, title: "Proof $(whoami)"}
