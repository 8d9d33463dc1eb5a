core_sources += files(
  'address_book.cpp',
  'hosts_file.cpp',
  'message.cpp',
)
loop_sources += files(
  'resolver.cpp',
  'server.cpp',
  'upstream.cpp',
)
