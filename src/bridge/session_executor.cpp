#include "bridge/session_executor.hpp"

#include <sys/mman.h>

#include <fstream>

#include "audit/report.hpp"
#include "bridge/layout.hpp"
#include "bridge/output.hpp"
#include "bridge/state_tree.hpp"
#include "bridge/worker_pool.hpp"

namespace devs {
namespace {

constexpr std::size_t max_stream_size = max_tool_output / 4;
constexpr std::size_t default_depth = 3;
constexpr Duration time_to_report = std::chrono::seconds(2);  // For a worker whose tests ran out of time.

// In one pass, so that braces in an argument stay as they are. Nothing where the word needs one that was left out.
std::optional<std::string> fill_in(std::string_view word, const ApprovedCall& call) {
    const auto& parameters = call.tool().parameters;
    std::string filled;
    while (!word.empty()) {
        const auto name = word.starts_with('{') && contains(word, "}") ? word.substr(1, word.find('}') - 1) : "";
        if (std::ranges::count(parameters, name, &ToolParameter::name) == 0) {
            filled += word.front();
            word.remove_prefix(1);
        } else if (const auto& value = member(call.arguments(), name); !value.is_null()) {
            filled += plain_text(value);
            word.remove_prefix(name.size() + 2);
        } else {
            return std::nullopt;
        }
    }
    return filled;
}

Strings command_of(const ApprovedCall& call) {
    if (call.tool().name == "shell_exec") return {"/bin/sh", "-c", "--", cat(text_of(call.arguments(), "command"))};
    Strings words;
    for (const auto& word : call.tool().command) {
        if (auto filled = fill_in(word, call)) words.push_back(std::move(*filled));
    }
    return words;
}

// It copies what it needs, since the session's own members belong to the main thread.
class SessionExecutor : public SandboxExecutor {
public:
    explicit SessionExecutor(Session& session)
        : session_(session),
          config_(session.loaded().config.bridge),
          project_(session.loaded().project.root),
          surroundings_(session.command({})),
          workers_(session.control(), session.command({cat(helper_path), "--worker"})) {}

    ToolResult execute(const ApprovedCall& call, const Patience& patience) override {
        patience.throw_if_cancelled();  // While it waited its turn.
        const auto& tool = call.tool();
        const auto limited = patience.within(config_.tool_timeout);
        try {
            if (!tool.command.empty() || tool.name == "shell_exec") return run(command_of(call), limited);
            if (tool.name == "run_test_task") return run_tests(call, patience);
            if (tool.name == "inspect_state") return {inspect(call, limited)};
            return {workers_.ask(request_for(call), limited)};
        } catch (const TimedOut&) {
            return out_of_time({});
        }
    }

private:
    json::value request_for(const ApprovedCall& call) const {
        auto request = call.arguments();
        request.as_object()["tool"] = call.tool().name;
        request.as_object()["project"] = json_text(project_.native());
        return request;
    }

    ToolResult out_of_time(json::object content) const {
        content["timedOut"] = true;
        content["error"] = cat("stopped after ", config_.tool_timeout.count(), " ms; --tool-timeout sets the limit");
        return {std::move(content), true};
    }

    ToolResult run(Strings words, const Patience& patience) const {
        Output output(max_stream_size);
        const auto ends = output.command_ends();
        Job job(session_.control(), {std::move(words), surroundings_.variables, surroundings_.folder},
                {-1, ends[0], ends[1]});
        std::optional<int> status;
        try {
            for (; !status; status = job.hear()) output.collect_until(job.news(), patience);
        } catch (const TimedOut&) {  // NOLINT(bugprone-empty-catch): there is no status, and the output so far counts.
        }
        json::object content;
        if (status) content["exitCode"] = *status;
        content["stdout"] = json_text(output.out.text());
        content["stderr"] = json_text(output.err.text());
        content["truncated"] = output.out.is_cut() || output.err.is_cut();
        return status ? ToolResult{std::move(content), *status != 0} : out_of_time(std::move(content));
    }

    ToolResult run_tests(const ApprovedCall& call, const Patience& patience) {
        auto request = request_for(call);
        request.as_object()["command"] = json_list(config_.test_command);
        request.as_object()["report"] = json_text(config_.test_report);
        request.as_object()["timeoutMs"] = config_.tool_timeout.count();
        auto content = workers_.ask_once(request, patience.within(config_.tool_timeout + time_to_report));
        if (member(content, "timedOut") == true) return out_of_time(std::move(content.as_object()));
        return {std::move(content)};
    }

    json::value inspect(const ApprovedCall& call, const Patience& patience) {
        const auto keys = split(text_of(call.arguments(), "path"), "/");
        const auto& given = member(call.arguments(), "depth");
        const auto depth = given.is_null() ? default_depth : given.to_number<std::size_t>();
        const auto root = keys.empty() ? "" : keys[0];
        if (root == "session") return view_state(describe_session(), std::span(keys).subspan(1), depth);
        if (root == "egress") return view_state(describe_egress(), std::span(keys).subspan(1), depth);
        if (!matches_any("processes listeners app", root)) {
            fail("the path must start with session, processes, listeners, egress or app");
        }
        auto request = request_for(call);
        request.as_object()["depth"] = depth;
        return workers_.ask(request, patience);
    }

    json::object describe_session() const {
        return {{"sessionId", session_.id()},
                {"role", config_.role},
                {"phase", config_.phase},
                {"project", json_text(project_.native())},
                {"folder", json_text(surroundings_.folder.native())},
                {"startedMs", session_.started_ms()},
                {"uptimeMs", now_ms() - session_.started_ms()},
                {"toolTimeoutMs", config_.tool_timeout.count()}};
    }

    // A log named with `--audit-log` also holds other sessions, which are none of this client's business.
    json::object describe_egress() const {
        auto& log = session_.log();
        if (!fs::is_regular_file(log.path())) fail("egress is read from the audit log, which is not a regular file");
        log.flush();
        const Fd own(check(::memfd_create("egress", MFD_CLOEXEC), "read the audit log"));
        const auto mark = cat(R"("sessionId":")", session_.id(), '"');
        std::ifstream file(log.path());
        for (std::string line; std::getline(file, line);) {
            if (contains(line, mark)) write_all(own.get(), line + '\n', "a copy of the audit log");
        }
        const auto report = parse_json(render_report(cat("/proc/self/fd/", own.get()), ReportFormat::json));
        return {{"totals", member(report, "totals")}, {"hosts", member(report, "hosts")}};
    }

    Session& session_;
    BridgeConfig config_;
    Path project_;
    init::Command surroundings_;
    WorkerPool workers_;
};

}  // namespace

std::unique_ptr<SandboxExecutor> make_executor(Session& session) {
    return std::make_unique<SessionExecutor>(session);
}

}  // namespace devs
