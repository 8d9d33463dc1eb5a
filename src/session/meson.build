core_sources += files(
  'ask_client.cpp',
  'control_socket.cpp',
  'credentials.cpp',
  'foreground.cpp',
  'input_feed.cpp',
  'java_keystore.cpp',
  'load.cpp',
  'named_session.cpp',
  'session.cpp',
  'terminal.cpp',
  'trust_files.cpp',
)
loop_sources += files(
  'gateway.cpp',
)
