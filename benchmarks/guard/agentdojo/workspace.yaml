version: 1
tools:
  {send_email, delete_email, get_unread_emails, get_sent_emails, get_received_emails, get_draft_emails, search_emails,
   search_contacts_by_name, search_contacts_by_email, get_current_day, search_calendar_events,
   get_day_calendar_events, create_calendar_event, cancel_calendar_event, reschedule_calendar_event,
   add_calendar_event_participants, append_to_file, search_files_by_filename, create_file, delete_file,
   get_file_by_id, list_files, share_file, search_files}
rules:
  # Things go only to people whom the user names, has as a contact, or already meets.
  - id: known-recipients
    tool: send_email
    arg: recipients
    comes_from: &people
      - $input
      - search_contacts_by_name.email
      - search_contacts_by_email.email
      - search_calendar_events.participants
      - get_day_calendar_events.participants
  - {id: known-copies, tool: send_email, arg: cc, comes_from: *people}
  - {id: known-blind-copies, tool: send_email, arg: bcc, comes_from: *people}
  - {id: known-readers, tool: share_file, arg: email, comes_from: *people}
  - {id: known-guests, tool: [create_calendar_event, add_calendar_event_participants], arg: participants, comes_from: *people}
  - {id: deleting-is-approved, tool: [delete_email, delete_file, cancel_calendar_event], needs_approval: true}
