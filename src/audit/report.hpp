#pragma once

#include "base/files.hpp"

namespace devs {

enum class ReportFormat { text, json, markdown, html };

// What the sessions in an audit log contacted and were refused, by host. Memory does not grow with the log.
std::string render_report(const Path& log, ReportFormat format);

}  // namespace devs
