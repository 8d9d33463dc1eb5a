project(
  'devs-sandbox',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'warning_level=2',
    'b_pie=true',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-D_GLIBCXX_ASSERTIONS',
  '-fstack-protector-strong',
  '-ffunction-sections',
  '-fdata-sections',
  '-Wno-missing-field-initializers',
  language: 'cpp',
)
# GCC 12 raises these falsely inside std::optional, std::string and Asio's coroutine frames.
if cpp.get_id() == 'gcc'
  add_project_arguments(
    '-Wno-maybe-uninitialized',
    '-Wno-mismatched-new-delete',
    '-Wno-restrict',
    '-Wno-stringop-overflow',
    language: 'cpp',
  )
endif
if get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'cpp')
endif
add_project_link_arguments('-Wl,-z,relro,-z,now', '-Wl,--gc-sections', language: 'cpp')

subdir('src')
custom_target(output: 'devs-sandbox', command: ['ln', '-sf', 'src/devs-sandbox', '@OUTPUT@'], build_by_default: true)
subdir('src/completions')
subdir('man')
subdir('packaging/systemd')
if get_option('tests')
  subdir('tests')
endif
