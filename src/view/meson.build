core_sources += files(
  'changes.cpp',
  'environment.cpp',
  'git.cpp',
  'homes.cpp',
  'npmrc.cpp',
  'plan.cpp',
  'project.cpp',
  'settings.cpp',
  'survey.cpp',
  'system.cpp',
  'toolchains.cpp',
  'view.cpp',
)
