core_sources += files(
  'audit_log.cpp',
  'log_folder.cpp',
  'recorder.cpp',
  'report.cpp',
  'report_html.cpp',
  'report_read.cpp',
)
