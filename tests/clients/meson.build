clients_tests = executable('clients-tests', network_fixture, 'trust_test.cpp', 'verdaccio_test.cpp', kwargs: end_to_end)
test('clients', clients_tests, kwargs: slow)
