#include "bridge/job.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/packet.hpp"

namespace devs {

Job::Job(int control, init::Command command, const std::array<int, 3>& streams) : command_(std::move(command)) {
    init::Request request;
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
