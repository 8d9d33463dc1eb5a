#include "bridge/job.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/packet.hpp"

namespace devs {
namespace {

// umask(2) cannot tell it without changing it, for every thread.
std::uint32_t callers_umask() {
    const auto status = read_file("/proc/self/status");
    return parse_number(status.substr(status.find("\nUmask:\t") + 8, 4), 8).value_or(077);
}

}  // namespace

Job::Job(int control, init::Command command, const std::array<int, 3>& streams) : command_(std::move(command)) {
    static const auto umask = callers_umask();
    init::Request request{.umask = umask};
    std::vector<int> passed;
    for (std::size_t at = 0; at < streams.size(); ++at) {
        request.streams[at] = streams[at] < 0 ? init::StreamSource::null : init::StreamSource::passed;
        if (streams[at] >= 0) passed.push_back(streams[at]);
    }
    channel_ = init::spawn(control, command_, request, passed);
}

std::optional<int> Job::hear() {
    using Kind = init::Message::Kind;
    init::Message message;
    if (!receive_value(channel_.get(), message)) return 128 + SIGKILL;
    if (message.kind == Kind::ended) return shell_status(message.value);
    if (message.kind != Kind::stopped) fail(init::describe_failure(message, command_));
    // No one is at a terminal to do this.
    send_value(channel_.get(), init::Message{Kind::signal_group, SIGCONT});
    return std::nullopt;
}

}  // namespace devs
