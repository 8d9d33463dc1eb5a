#include "bridge/stdio_transport.hpp"

#include "base/digest.hpp"
#include "bridge/crew.hpp"
#include "bridge/wire.hpp"

namespace devs {
namespace {

constexpr std::size_t max_calls = 32;  // More wait in the input.

}  // namespace

void serve_lines(McpServer& server, int input, int output, const Patience& patience) {
    // Poll reports a hang-up without being asked for any event.
    const Caller caller{.scope = random_uuid(), .patience = patience.unless({.fd = output})};
    std::mutex writing;
    const auto send = [&](const McpReply& reply) {
        if (reply.body.empty()) return;
        const std::scoped_lock lock(writing);
        send_all(output, reply.body + '\n', caller.patience);
    };
    WireReader reader(input);
    Crew calls(max_calls);
    for (;;) {
        try {
            const auto line = reader.line(max_message_size, caller.patience);
            if (line.empty()) return;
            if (trim(line).empty()) continue;
            calls.start([&send, work = server.accept(line, caller)] { send(work()); });
        } catch (const TooLong&) {
            send(refusal(413, "a message may have at most 16 MB"));
            reader.skip_line(caller.patience);
        }
    }
}

}  // namespace devs
