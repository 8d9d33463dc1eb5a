bridge_fixture = files('fixture.cpp')
bridge_tests = executable(
  'bridge-tests',
  bridge_fixture,
  'access_test.cpp',
  'protocol_test.cpp',
  'tools_test.cpp',
  'worker_test.cpp',
  kwargs: end_to_end,
)
test('bridge', bridge_tests, kwargs: fast)

bridge_clients_tests = executable('bridge-clients-tests', bridge_fixture, 'clients_test.cpp', kwargs: end_to_end)
test('bridge-clients', bridge_clients_tests, kwargs: slow)
