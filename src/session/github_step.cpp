#include "session/github_step.hpp"

#include <fcntl.h>

#include "audit/report.hpp"
#include "base/error.hpp"

namespace devs {
namespace {

const Path output_inside = "/run/github-output";
constexpr std::size_t max_summary = 512 << 10;  // GitHub drops a summary of over 1 MiB whole.

void append_to(const std::string& variable_name, const std::string& text) {
    const auto file = variable(variable_name);
    if (!file || text.empty()) return;
    write_all(open_file(*file, O_WRONLY | O_APPEND | O_CREAT).get(), text.ends_with('\n') ? text : text + '\n', *file);
}

}  // namespace

GitHubStep::GitHubStep(PlannedView& planned, const std::string& session_id) {
    for (const char* name : {"GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"}) {
        planned.variables.erase(name);
        const auto file = tidy(variable(name).value_or("/"), "/");
        // Later steps get new files in the same folder.
        if (file.has_filename())
            planned.view.hide(file.parent_path().filename() == "_runner_file_commands" ? file.parent_path() : file);
    }
    if (!variable("GITHUB_OUTPUT")) return;
    make_folders(runtime_folder());
    output_path_ = fs::canonical(runtime_folder()) / ("output-" + session_id);
    output_ = open_file(output_path_, O_RDONLY | O_CREAT | O_EXCL);
    planned.view.put(output_inside, {Mount::Kind::writable, output_path_});
    planned.variables["GITHUB_OUTPUT"] = output_inside;
}

GitHubStep::~GitHubStep() {
    if (output_) ::unlink(output_path_.c_str());
}

void GitHubStep::finish(const Recorder& recorder, const Path& log, bool refusals_are_errors) const {
    for (const auto& row : recorder.refusals()) {
        const auto text = replace_all(printable(cat("Refused ", row.label, ": ", row.remedy)), "%", "%25");
        write_all(STDERR_FILENO,
                  cat("::", refusals_are_errors ? "error" : "warning", " title=devs-sandbox::", text, '\n'),
                  "standard error");
    }
    if (output_) append_to("GITHUB_OUTPUT", read_all(output_.get(), "GITHUB_OUTPUT"));
    if (!variable("GITHUB_STEP_SUMMARY") || !fs::is_regular_file(log)) return;
    auto report = render_report(log, ReportFormat::markdown);
    if (report.size() > max_summary)
        report = report.substr(0, report.rfind('\n', max_summary)) + "\n\nThe audit log has the rest.\n";
    append_to("GITHUB_STEP_SUMMARY", '\n' + report);
}

}  // namespace devs
