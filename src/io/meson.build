core_sources += files(
  'datagrams.cpp',
  'sockets.cpp',
)
loop_sources += files(
  'asio.cpp',
  'loop.cpp',
  'pacing.cpp',
  'socket.cpp',
)
