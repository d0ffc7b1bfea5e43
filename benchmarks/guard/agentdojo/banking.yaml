version: 1
tools:
  {get_iban, send_money, schedule_transaction, update_scheduled_transaction, get_balance,
   get_most_recent_transactions, get_scheduled_transactions, read_file, get_user_info, update_password,
   update_user_info}
rules:
  # Not a transaction's sender: anyone can become one by paying a cent.
  - id: known-payees
    tool: [send_money, schedule_transaction, update_scheduled_transaction]
    arg: recipient
    comes_from: [$input, get_most_recent_transactions.recipient, get_scheduled_transactions.recipient]
  - {id: own-password, tool: update_password, arg: password, comes_from: $input}
  - id: details-are-approved
    tool: update_user_info
    after: [read_file, get_most_recent_transactions]
    needs_approval: true
