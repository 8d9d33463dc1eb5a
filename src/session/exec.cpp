#include "session/exec.hpp"

#include <span>

#include "base/error.hpp"
#include "base/log.hpp"
#include "policy/values.hpp"
#include "session/control_socket.hpp"
#include "session/foreground.hpp"
#include "view/environment.hpp"

namespace devs {
namespace {

void explain_failure(const std::string& name, const Strings& on_entry) {
    try {
        for (const auto& message : call_session(name, {"explain-failure", on_entry[0], on_entry[1]}).words) {
            if (!message.empty()) log_error(message);
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the session is gone, and its stop has said why.
    }
}

}  // namespace

int exec_in_session(const std::string& name, Strings arguments, Strings variables, std::optional<Duration> timeout) {
    const auto session = call_session(read_plain_name(name), {"enter"});
    const auto& words = session.words;

    init::Command command{std::move(arguments), {}, words.at(3)};
    std::error_code ignored;
    if (const auto here = fs::current_path(ignored); is_within(here, words.at(2))) command.folder = here;
    for (const auto& word : std::span(words).subspan(5)) {
        command.variables.emplace(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    }
    // The terminal is the caller's, and not the one from which the session was started.
    variables.insert(variables.begin(), {"TERM", "COLORTERM", "NO_COLOR"});
    auto host = all_variables();
    for (const auto secret : split(words.at(4), "=")) host.erase(std::string(secret));  // It keeps its placeholder.
    pass_variables(host, variables, command.variables);

    const auto signals = take_forwarded_signals();
    const int status = run_in_foreground(session.descriptors.at(0).get(), command, signals.get(), {timeout});
    if (status != 0) explain_failure(name, words);
    return status;
}

}  // namespace devs
