# Beside the program, which prints them, and where each shell looks.
foreach shell, place : {
  'bash': 'bash-completion/completions/devs-sandbox',
  'fish': 'fish/vendor_completions.d/devs-sandbox.fish',
  'zsh': 'zsh/vendor-completions/_devs-sandbox',
}
  script = 'devs-sandbox.' + shell
  import('fs').copyfile(script, install: true, install_dir: program_dir / 'completions')
  install_data(script, rename: place, install_dir: get_option('datadir'))
endforeach
