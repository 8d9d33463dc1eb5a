soak_tests = executable(
  'soak-tests',
  network_fixture,
  'crowds_test.cpp',
  'mishaps_test.cpp',
  'soak.cpp',
  kwargs: end_to_end,
)

# DEVS_SOAK=full chooses the long form, which takes about twenty minutes.
test('soak', soak_tests, kwargs: slow)
