unit_tests = executable(
  'unit-tests',
  'audit_test.cpp',
  'hosts_test.cpp',
  'http_test.cpp',
  'loop_test.cpp',
  'policy_test.cpp',
  'secrets_test.cpp',
  'settings_test.cpp',
  'wire_test.cpp',
  cpp_args: test_args + ['-DDEVS_VECTORS="@0@"'.format(meson.project_source_root() / 'tests/vectors')],
  cpp_pch: test_pch,
  dependencies: [gtest_dep, dependency('gtest_main'), dependency('openssl'), core_dep],
  objects: support.extract_objects('support/json.cpp'),
  override_options: test_options,
)
test('unit', unit_tests, kwargs: fast + {'suite': ['fast', 'unit']})
