cli_tests = executable(
  'cli-tests',
  'commands_test.cpp',
  'hardening_test.cpp',
  'manual_test.cpp',
  'policy_test.cpp',
  'presets_test.cpp',
  'report_test.cpp',
  kwargs: end_to_end,
)
test('cli', cli_tests, kwargs: fast)
