core_sources += files(
  'ask_client.cpp',
  'control_socket.cpp',
  'credentials.cpp',
  'exec.cpp',
  'foreground.cpp',
  'github_step.cpp',
  'hints.cpp',
  'input_feed.cpp',
  'java_keystore.cpp',
  'load.cpp',
  'loopback_doors.cpp',
  'named_session.cpp',
  'namespace_enclosure.cpp',
  'output_relay.cpp',
  'session.cpp',
  'terminal.cpp',
  'trust_files.cpp',
)
loop_sources += files(
  'gateway.cpp',
)
