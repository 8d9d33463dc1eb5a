foreach name : [
  'apt',
  'cargo',
  'claude',
  'codex',
  'github',
  'github-write',
  'go',
  'huggingface',
  'maven',
  'npm',
  'pypi',
  'rubygems',
]
  configure_file(input: name + '.toml', output: name + '.toml', copy: true, install_dir: program_dir / 'presets')
endforeach
