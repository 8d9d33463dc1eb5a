network_fixture = files('network.cpp')

network_tests = executable(
  'network-tests',
  network_fixture,
  'address_guard_test.cpp',
  'audit_test.cpp',
  'dns_test.cpp',
  'egress_test.cpp',
  'framing_test.cpp',
  'harness_test.cpp',
  'inspection_test.cpp',
  'learn_test.cpp',
  'local_ports_test.cpp',
  'names_test.cpp',
  'npm_test.cpp',
  'request_rules_test.cpp',
  'secrets_test.cpp',
  'streams_test.cpp',
  'upstream_proxy_test.cpp',
  kwargs: end_to_end,
)

# In two halves, each with a private network of its own, since they mostly wait.
foreach half : ['0', '1']
  shard = {'env': test_env + {'GTEST_TOTAL_SHARDS': '2', 'GTEST_SHARD_INDEX': half}}
  test('network ' + half, network_tests, args: '--gtest_filter=-Slow*', kwargs: fast + shard)
endforeach
test('long waits', network_tests, args: '--gtest_filter=Slow*', kwargs: slow)
