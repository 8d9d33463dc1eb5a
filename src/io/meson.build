core_sources += files(
  'sockets.cpp',
)
loop_sources += files(
  'asio.cpp',
  'loop.cpp',
  'socket.cpp',
)
