syscalls = executable('syscalls', 'syscalls.cpp', dependencies: dependency('libseccomp'))

sandbox_tests = executable(
  'sandbox-tests',
  'confinement_test.cpp',
  'earlier_run_test.cpp',
  'files_test.cpp',
  'home_test.cpp',
  'process_test.cpp',
  'setup_test.cpp',
  kwargs: end_to_end,
)
test('sandbox', sandbox_tests, depends: syscalls, kwargs: fast)
