# The real executable lies beside init and the presets, as in the build tree, and finds them there.
program_dir = 'lib' / 'devs-sandbox'
source_root = include_directories('.')

# Each shared library costs up to a millisecond at every start, so most are compiled in. Those that read what comes
# from the network stay shared, to get the system's security updates. See also base/on_demand.hpp.
headers_only = {'compile_args': true, 'includes': true}
fmt_headers = dependency('fmt').partial_dependency(kwargs: headers_only)
libraries = [
  # The loader looks for each symbol in this order, and most are libc's. The compiler would move a plain -lc last.
  declare_dependency(link_args: '-Wl,-lc'),
  dependency('boost', version: '>=1.81', modules: ['json', 'program_options'], static: true),
  dependency('libcap', static: true),
  dependency('libcares'),
  dependency('libidn2', static: true),
  dependency('libmd', static: true),
  dependency('libnftables').partial_dependency(kwargs: headers_only),
  dependency('libnl-route-3.0', include_type: 'system', static: true),
  dependency('libsystemd').partial_dependency(kwargs: headers_only),
  dependency('openssl', version: '>=3').partial_dependency(kwargs: headers_only),
  dependency('threads'),
  fmt_headers,
]
cpp.has_header('spdlog/logger.h', required: true)
cpp.has_header('toml++/toml.h', required: true)
core_args = [
  '-DBOOST_ASIO_SEPARATE_COMPILATION',
  '-DBOOST_ASIO_NO_DEPRECATED',
  '-DFMT_HEADER_ONLY',
  '-DSPDLOG_FMT_EXTERNAL',
]
version_args = ['-DDEVS_VERSION="@0@"'.format(meson.project_version())]
# Asio would put a small frame in a large one's block, where it stays for as long as the connection idles.
loop_args = ['-DBOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING']
library_settings = {'dependencies': libraries, 'pic': false}

# Files that use the event loop have a precompiled header of their own.
core_sources = []
loop_sources = []
foreach folder : ['base', 'io', 'policy', 'audit', 'dns', 'proxy', 'init', 'sandbox', 'view', 'session', 'container', 'bridge', 'cli', 'presets']
  subdir(folder)
endforeach
core = static_library('core', core_sources, cpp_args: core_args, cpp_pch: 'base/precompiled.hpp', kwargs: library_settings)
networking = static_library(
  'networking',
  loop_sources,
  cpp_args: core_args + loop_args,
  cpp_pch: 'io/precompiled.hpp',
  kwargs: library_settings,
)
bridge = static_library(
  'bridge',
  bridge_sources,
  cpp_args: core_args + version_args,
  cpp_pch: 'bridge/precompiled.hpp',
  dependencies: libraries,
  pic: false,
)

core_dep = declare_dependency(
  compile_args: core_args + loop_args,
  include_directories: source_root,
  link_with: [bridge, networking, core],
  dependencies: libraries,
)

executable(
  'devs-sandbox-init',
  'base/packet.cpp',
  'init/job.cpp',
  'init/main.cpp',
  cpp_args: ['-fPIE'],
  link_args: ['-static-pie'],
  override_options: ['b_pie=false', 'b_sanitize=none', 'b_coverage=false'],
  install: true,
  install_dir: program_dir,
)

# The sanitizers' runtimes cannot be linked statically.
is_static = get_option('b_sanitize') == 'none'

# Static too, since a container's image may have no libc. SQLite is in this program alone.
executable(
  'devs-sandbox-mcp',
  bridge_helper_sources,
  cpp_args: ['-fPIE'],
  cpp_pch: 'bridge/precompiled.hpp',
  link_args: is_static ? ['-static-pie', '-Wl,--wrap=dlopen'] : [],
  dependencies: [
    dependency('boost', modules: ['json'], static: true),
    dependency('sqlite3').partial_dependency(kwargs: headers_only),
    cpp.find_library('sqlite3', static: true),
  ],
  override_options: ['b_pie=false'],
  install: true,
  install_dir: program_dir,
)

executable(
  'devs-sandbox-main',
  'cli/main.cpp',
  cpp_args: version_args,
  link_args: ['-static-libstdc++', '-static-libgcc'],
  dependencies: core_dep,
  install: true,
  install_dir: program_dir,
)

executable(
  'devs-sandbox',
  'cli/front.cpp',
  cpp_args: ['-fPIE'],
  # By its path, since `link_with` would bring along the shared libraries that the rest of it needs.
  link_args: is_static ? ['-static-pie', core.full_path()] : [],
  link_depends: core,
  dependencies: is_static ? [] : core_dep,
  override_options: ['b_pie=false'],
  install: true,
  install_dir: program_dir,
)
install_symlink('devs-sandbox', install_dir: get_option('bindir'), pointing_to: '..' / program_dir / 'devs-sandbox')
