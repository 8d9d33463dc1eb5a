core_sources += files(
  'digest.cpp',
  'files.cpp',
  'log.cpp',
  'packet.cpp',
  'process.cpp',
  'systemd.cpp',
  'text.cpp',
  'user.cpp',
)
