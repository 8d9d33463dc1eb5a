unit_settings = {'program': get_option('prefix') / get_option('bindir') / 'devs-sandbox'}

# systemd looks in lib, whatever libdir is.
foreach manager : ['user', 'system']
  unit = configure_file(
    input: manager + '.service.in',
    output: manager + '.service',
    configuration: unit_settings,
  )
  install_data(unit, rename: 'devs-sandbox@.service', install_dir: 'lib/systemd' / manager)
endforeach

install_data('sysusers.conf', rename: 'devs-sandbox.conf', install_dir: 'lib/sysusers.d')
