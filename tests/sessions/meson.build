sessions_tests = executable(
  'sessions-tests',
  'life_cycle_test.cpp',
  'limits_test.cpp',
  'live_policy_test.cpp',
  kwargs: end_to_end,
)
test('sessions', sessions_tests, kwargs: fast)
