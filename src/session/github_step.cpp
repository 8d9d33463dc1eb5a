#include "session/github_step.hpp"

#include <fcntl.h>

#include "audit/report.hpp"
#include "base/error.hpp"

namespace devs {
namespace {

constexpr std::size_t max_summary = 400 << 10;  // GitHub drops a summary of over 1 MiB whole.

std::string shortened(std::string text) {
    if (text.size() > max_summary) {
        text.replace(std::min(text.rfind('\n', max_summary), max_summary), text.size(), "\n\n(cut short)\n");
    }
    return text;
}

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
        if (file.has_filename()) {
            planned.view.hide(file.parent_path().filename() == "_runner_file_commands" ? file.parent_path() : file);
        }
    }
    for (const char* name : {"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"}) {
        if (!variable(name)) continue;
        make_folders(runtime_folder());
        const auto path = fs::canonical(runtime_folder()) / cat(name, '-', session_id);
        files_.push_back({name, path, open_file(path, O_RDONLY | O_CREAT | O_EXCL)});
        planned.view.put(planned.variables[name] = "/run/" + to_lower(name), {Mount::Kind::writable, path});
    }
}

GitHubStep::~GitHubStep() {
    for (const auto& each : files_) ::unlink(each.path.c_str());
}

void GitHubStep::finish(const Recorder& recorder, const Path& log, bool refusals_are_errors) const {
    for (const auto& row : recorder.refusals()) {
        const auto text = replace_all(printable(cat("Refused ", row.label, ": ", row.remedy)), "%", "%25");
        write_all(STDERR_FILENO,
                  cat("::", refusals_are_errors ? "error" : "warning", " title=devs-sandbox::", text, '\n'),
                  "standard error");
    }
    // Ours first, so that nothing which the command writes can hide it.
    if (variable("GITHUB_STEP_SUMMARY") && fs::is_regular_file(log)) {
        append_to("GITHUB_STEP_SUMMARY", '\n' + shortened(render_report(log, ReportFormat::markdown)) + '\n');
    }
    for (const auto& each : files_) {
        auto text = read_all(each.file.get(), each.variable);
        append_to(each.variable, each.variable == "GITHUB_OUTPUT" ? text : shortened(std::move(text)));
    }
}

}  // namespace devs
