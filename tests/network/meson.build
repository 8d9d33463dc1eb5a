network_tests = executable('network-tests', 'harness_test.cpp', kwargs: end_to_end)
test('network', network_tests, kwargs: fast)
