toolchain_tests = executable('toolchain-tests', 'desktop_test.cpp', 'toolchains_test.cpp', kwargs: end_to_end)
test('toolchains', toolchain_tests, kwargs: slow)
