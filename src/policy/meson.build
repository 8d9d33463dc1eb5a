core_sources += files(
  'address.cpp',
  'host.cpp',
  'network_policy.cpp',
  'options.cpp',
  'policy.cpp',
  'policy_file.cpp',
  'presets.cpp',
  'rule.cpp',
  'trust.cpp',
  'values.cpp',
)
