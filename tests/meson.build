# Tests are built without optimisation: they spend their time waiting for other programs.
test_options = ['optimization=0']
test_args = ['-U_FORTIFY_SOURCE']
test_pch = meson.current_source_dir() / 'support/pch.hpp'

gtest_dep = declare_dependency(
  dependencies: [dependency('gtest'), dependency('gmock')],
  # clang-tidy cannot read the precompiled header, and finds its source in support.
  include_directories: include_directories('.', 'support', '../src'),
)

support = static_library(
  'support',
  'support/json.cpp',
  'support/main.cpp',
  'support/process.cpp',
  'support/workstation.cpp',
  '../src/base/files.cpp',
  '../src/base/text.cpp',
  cpp_args: test_args + ['-DDEVS_SOURCE_FOLDER="@0@"'.format(meson.project_source_root())],
  dependencies: [gtest_dep, dependency('boost', modules: ['json'], static: true)],
  override_options: test_options,
)

# For `executable(NAME, SOURCES, kwargs: end_to_end)`.
end_to_end = {
  'cpp_args': test_args,
  'cpp_pch': test_pch,
  'dependencies': gtest_dep,
  'link_with': support,
  'override_options': test_options,
}

# For `test(NAME, EXECUTABLE, kwargs: fast)`.
test_env = {'DEVS_SANDBOX_BINARY': meson.project_build_root() / 'src/devs-sandbox'}
fast = {'suite': 'fast', 'env': test_env, 'timeout': 900}
slow = {'suite': 'slow', 'env': test_env, 'timeout': 1800}

fs = import('fs')
foreach folder : ['unit', 'network', 'sandbox', 'cli', 'clients', 'toolchains', 'sessions', 'bridge', 'docker', 'soak']
  if fs.is_dir(folder)
    subdir(folder)
  endif
endforeach
