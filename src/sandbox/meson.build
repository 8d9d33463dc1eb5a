core_sources += files(
  'diagnosis.cpp',
  'firewall.cpp',
  'launcher.cpp',
  'link.cpp',
  'mask_keeper.cpp',
  'mount_calls.cpp',
  'network.cpp',
  'privileges.cpp',
  'probes.cpp',
  'resource_group.cpp',
  'root.cpp',
  'syscall_filter.cpp',
)
