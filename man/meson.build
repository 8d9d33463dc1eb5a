# The pages are Markdown, so that they read well in the repository too.
lowdown = find_program('lowdown', required: get_option('man'))
pages = [
  'devs-sandbox.1',
  'devs-sandbox-audit.5',
  'devs-sandbox-benchmarks.7',
  'devs-sandbox-bridge.7',
  'devs-sandbox-ci.7',
  'devs-sandbox-containers.7',
  'devs-sandbox-policy.5',
  'devs-sandbox-security.7',
  'devs-sandbox-sessions.7',
]
foreach page : lowdown.found() ? pages : []
  custom_target(
    page,
    input: page + '.md',
    output: page,
    command: [find_program('to-roff'), '@INPUT@', meson.project_version()],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach
