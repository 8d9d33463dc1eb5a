core_sources += files(
  'http_head.cpp',
  'opening.cpp',
  'pipe_load.cpp',
  'secrets.cpp',
  'tls_authority.cpp',
  'tls_session.cpp',
  'tls_trust.cpp',
  'upstream_proxy.cpp',
)
loop_sources += files(
  'connection.cpp',
  'connector.cpp',
  'dialler.cpp',
  'egress_proxy.cpp',
  'forwarder.cpp',
  'front_end.cpp',
  'http_relay.cpp',
  'request_judge.cpp',
  'stream.cpp',
)
