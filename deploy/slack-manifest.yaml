display_information:
  name: taskcard
  description: An agent's plan as one live card that you can steer
features:
  bot_user:
    display_name: taskcard
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /tasks
      description: Open or change your task lists
      usage_hint: add Buy milk | done 3 | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - commands
      - im:history
      - pins:write
      - files:read
      - files:write
      - users:read
      - channels:history
      - groups:history
      - mpim:history
      - channels:read
      - groups:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
      - message.channels
      - message.groups
      - message.mpim
      - member_joined_channel
      - app_home_opened
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
