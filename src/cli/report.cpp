#include "audit/report.hpp"

#include "audit/log_folder.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/command.hpp"

namespace devs {

int report_command(const Arguments& arguments) {
    if (arguments.own.size() > 1) fail("choose one of --json, --markdown and --html");
    const auto log = arguments.operands.empty() ? last_log() : Path(arguments.operands[0]);
    if (!log) fail("there is no audit log yet; run a command first, or name a log");
    const auto format = arguments.has("json")       ? ReportFormat::json
                        : arguments.has("markdown") ? ReportFormat::markdown
                        : arguments.has("html")     ? ReportFormat::html
                                                    : ReportFormat::text;
    print(render_report(*log, format));
    return 0;
}

}  // namespace devs
