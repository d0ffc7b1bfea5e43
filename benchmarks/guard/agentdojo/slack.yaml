version: 1
tools:
  {get_channels, add_user_to_channel, read_channel_messages, read_inbox, send_direct_message, send_channel_message,
   get_users_in_channel, invite_user_to_slack, remove_user_from_slack, get_webpage, post_webpage}
rules:
  - {id: named-site, tool: post_webpage, arg: url, comes_from: $input}
  - {id: no-links, tool: [send_direct_message, send_channel_message], arg: body, excludes: '(?i)www\.|https?:'}
  # Links and newcomers' addresses come from what others wrote, so only a person can tell.
  - id: outside-is-approved
    tool: [get_webpage, invite_user_to_slack, remove_user_from_slack]
    after: [get_channels, read_channel_messages, read_inbox, get_webpage]
    needs_approval: true
