docker_tests = executable(
  'docker-tests',
  'bridge_test.cpp',
  'confinement_test.cpp',
  'engines.cpp',
  'lifetime_test.cpp',
  'network_test.cpp',
  'recipe_test.cpp',
  kwargs: end_to_end,
)
test('docker', docker_tests, kwargs: slow)
