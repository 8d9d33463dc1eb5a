// The commands that send one request to a running session.
#include <sys/syscall.h>

#include <boost/json/parse.hpp>

#include "audit/audit_log.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/command.hpp"
#include "policy/values.hpp"
#include "session/control_socket.hpp"

namespace devs {
namespace {

Reply ask(const Arguments& arguments, Strings words) {
    words.insert(words.end(), arguments.operands.begin() + 1, arguments.operands.end());
    return call_session(read_plain_name(arguments.operands[0]), words);
}

std::string table_of(const Strings& sessions) {
    std::vector<Strings> rows{{"NAME", "PID", "UP", "CONNECTIONS", "REFUSED", "SENT", "RECEIVED", "PROJECT"}};
    for (const auto& text : sessions) {
        const auto session = boost::json::parse(text);
        const auto counter = [&](const char* name) {
            return cat(session.at("counters").at(name).to_number<std::uint64_t>());
        };
        const auto minutes =
            (now_ms() - std::min(now_ms(), session.at("startedMs").to_number<std::uint64_t>())) / 60'000;
        rows.push_back({session.at("name").as_string().c_str(), cat(session.at("pid").as_int64()),
                        minutes < 60 ? cat(minutes, 'm') : cat(minutes / 60, 'h', minutes % 60, 'm'),
                        counter("connections"), counter("refused"), counter("bytesSent"), counter("bytesReceived"),
                        printable(session.at("project").as_string())});
    }
    for (std::size_t column = 0; column + 1 < rows[0].size(); ++column) {
        std::size_t width = 0;
        for (const auto& row : rows) width = std::max(width, row[column].size());
        for (auto& row : rows) row[column].resize(width, ' ');
    }
    std::string text;
    for (const auto& row : rows) text += join(row, "  ") + '\n';
    return text;
}

}  // namespace

int allow_command(const Arguments& arguments) {
    if (const auto notice = ask(arguments, {"allow"}).words.at(0); !notice.empty()) log_notice(notice);
    return 0;
}

int deny_command(const Arguments& arguments) {
    ask(arguments, {"deny"});
    return 0;
}

int reload_command(const Arguments& arguments) {
    ask(arguments, {"reload"});
    return 0;
}

int stop_command(const Arguments& arguments) {
    const auto reply = ask(arguments, {"stop"});
    for (const auto& message : reply.words) log_notice(message);
    // The name is free again only once the supervisor is gone.
    const Fd supervisor(::syscall(SYS_pidfd_open, reply.pid, 0));
    if (supervisor) wait_readable(supervisor.get(), std::chrono::seconds(10));
    return 0;
}

int list_command(const Arguments& arguments) {
    Strings sessions;
    for (const auto& name : session_names()) {
        try {
            sessions.push_back(call_session(name, {"describe"}, std::chrono::seconds(2)).words.at(0));
        } catch (const Error& error) {
            if (error.code() != ESRCH) log_error(error.what());
        }
    }
    print(arguments.has("json") ? cat('[', join(sessions, ","), "]\n") : table_of(sessions));
    return 0;
}

}  // namespace devs
