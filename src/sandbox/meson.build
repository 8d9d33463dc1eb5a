core_sources += files(
  'diagnosis.cpp',
  'firewall.cpp',
  'launcher.cpp',
  'link.cpp',
  'mask_keeper.cpp',
  'mount.cpp',
  'mount_calls.cpp',
  'mount_points.cpp',
  'network.cpp',
  'privileges.cpp',
  'probes.cpp',
  'resource_group.cpp',
  'root.cpp',
  'syscall_filter.cpp',
)

syscall_rules = executable(
  'syscall-rules',
  'syscall_rules.cpp',
  include_directories: source_root,
  dependencies: dependency('libseccomp'),
  override_options: ['b_sanitize=none', 'b_coverage=false'],
)
core_sources += custom_target(output: 'compiled_filters.cpp', command: syscall_rules, capture: true)
