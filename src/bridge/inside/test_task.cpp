#include <fcntl.h>

#include <algorithm>
#include <map>

#include "bridge/inside/test_plan.hpp"
#include "bridge/inside/test_report.hpp"
#include "bridge/inside/tools.hpp"
#include "bridge/output.hpp"

namespace devs::inside {
namespace {

constexpr std::size_t max_runner_output = 64 << 20;
constexpr std::size_t max_shown_output = 16'000;
constexpr std::size_t max_failure_text = 4000;
constexpr std::size_t max_failures = 100;

class ScratchFolder {
public:
    ScratchFolder() {
        if (::mkdtemp(path_.data()) == nullptr) fail_with(errno, "make a folder in /tmp");
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }
    Path path() const { return path_; }

private:
    std::string path_ = "/tmp/test-task-XXXXXX";
};

// The exit status; nothing where the time ran out. The runner is in our process group, which ends with us.
std::optional<int> run(Strings command, Output& output, Duration time) {
    std::vector<char*> words;
    for (auto& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    const auto null = open_file("/dev/null", O_RDONLY);
    Child runner(0, [&] {
        ::dup2(null.get(), STDIN_FILENO);
        ::dup2(output.command_ends()[0], STDOUT_FILENO);
        ::dup2(output.command_ends()[1], STDERR_FILENO);
        ::setenv("NO_COLOR", "1", 1);
        ::execvp(words[0], words.data());
        write_all(STDERR_FILENO, cat(words[0], ": ", std::strerror(errno), '\n'), "stderr");
        return 127;
    });
    try {
        output.collect_until(runner.handle(), Patience().within(time));
    } catch (const TimedOut&) {
        return std::nullopt;
    }
    return runner.wait();
}

// With when each was written, so that an earlier run's report is not taken for this one's.
std::map<Path, fs::file_time_type> report_files(const Path& report) {
    std::map<Path, fs::file_time_type> files;
    if (fs::is_regular_file(report)) files[report] = fs::last_write_time(report);
    for (const auto& name : names_in(report)) {
        if (name.ends_with(".xml")) files[report / name] = fs::last_write_time(report / name);
    }
    return files;
}

void read_report(std::string_view text, const TestPlan& plan, TestReport& report) {
    if (plan.runner == "jest") return read_jest(text, report);
    const auto first_lines = lines(text.substr(0, 1000));
    const bool is_xml =
        !first_lines.empty() && (first_lines[0].starts_with("<?xml") || first_lines[0].starts_with("<testsuite"));
    return is_xml ? read_junit(text, report) : read_tap(text, report);
}

json::array list_failures(const TestReport& report) {
    json::array failures;
    for (const auto& failure : std::span(report.failures).first(std::min(report.failures.size(), max_failures))) {
        failures.push_back(json::object{{"name", json_text(capped(failure.name, 1000))},
                                        {"message", json_text(capped(failure.message, max_failure_text))},
                                        {"stackTrace", json_text(capped(failure.stack_trace, max_failure_text))}});
    }
    return failures;
}

TestPlan plan_for(const json::value& request, const Path& scratch_file) {
    const std::string test_path(text_of(request, "test_path"));
    Strings command;
    for (const auto& word : member(request, "command").as_array()) command.push_back(plain_text(word));
    if (command.empty()) return detect_runner(test_path, scratch_file);
    return plan_configured(command, text_of(request, "report"), test_path, scratch_file);
}

}  // namespace

json::object run_tests(const json::value& request) {
    const ScratchFolder scratch;
    const auto plan = plan_for(request, scratch.path() / "report");
    const auto earlier = report_files(plan.report);
    Output output(max_runner_output);
    const auto status = run(plan.command, output, Duration(member(request, "timeoutMs").as_int64()));

    TestReport report;
    std::string problem;
    try {
        if (plan.report.empty()) read_report(output.out.text(), plan, report);
        for (const auto& [file, time] : report_files(plan.report)) {
            if (!earlier.contains(file) || earlier.at(file) != time) read_report(read_file(file), plan, report);
        }
        if (report.total == 0) problem = "no test was reported, as TAP or JUnit XML; see output";
    } catch (const std::exception& error) {
        problem = cat("the report cannot be read: ", error.what());
    }
    const bool passed = status == 0 && report.failures.empty() && problem.empty();
    json::object result{{"passed", passed},
                        {"totalTests", report.total},
                        {"failedTests", report.failures.size()},
                        {"skippedTests", report.skipped},
                        {"failures", list_failures(report)},
                        {"truncated", report.failures.size() > max_failures},
                        {"runner", plan.runner}};
    if (status) result["exitCode"] = *status;
    if (!status) result["timedOut"] = true;
    if (!problem.empty()) result["note"] = json_text(problem);
    if (!passed) result["output"] = json_text(capped(output.out.text() + output.err.text(), max_shown_output));
    return result;
}

}  // namespace devs::inside
