core_sources += files(
  'binds.cpp',
  'container.cpp',
  'engine.cpp',
)
