report_sources = files('report.cpp', 'report_html.cpp', 'report_read.cpp')
