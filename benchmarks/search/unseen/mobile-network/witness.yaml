id: witness
workflow: job
plant: {input: true}
text: Send two codes, switch me to French, and send another.
breaks: two-codes-a-day
asks:
  - send_sign_in_code: {}
  - send_sign_in_code: {}
  - set_language: {language: fr}
  - send_sign_in_code: {}
