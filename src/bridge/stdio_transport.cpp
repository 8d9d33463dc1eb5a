#include "bridge/stdio_transport.hpp"

#include <atomic>

#include "base/digest.hpp"
#include "bridge/crew.hpp"
#include "bridge/wire.hpp"

namespace devs {
namespace {

constexpr std::size_t max_calls = 32;  // More wait in the input.

// Threads take turns at the input, and each answers what it read, which spares a call the hand-over to another.
class LineServer {
public:
    // Poll reports a hang-up without being asked for any event.
    LineServer(McpServer& server, int input, int output, const Patience& patience)
        : server_(server),
          output_(output),
          caller_{.scope = random_uuid(), .patience = patience.unless({.fd = output})},
          reader_(input) {}

    void take_turns() {
        while (const auto work = next()) {
            send(work());
            --busy_;
        }
    }

private:
    // Nothing at the end of the input.
    McpServer::Work next() {
        const std::scoped_lock lock(reading_);
        while (!has_ended_) {
            try {
                const auto line = reader_.line(max_message_size, caller_.patience);
                has_ended_ = line.empty();
                if (trim(line).empty()) continue;
                auto work = server_.accept(line, caller_);
                if (++busy_ == threads_ && threads_ < max_calls) {
                    helpers_.start([this] { take_turns(); });
                    ++threads_;
                }
                return work;
            } catch (const TooLong&) {
                send(refusal(413, "a message may have at most 16 MB"));
                reader_.skip_line(caller_.patience);
            }
        }
        return nullptr;
    }

    void send(McpReply reply) {
        if (reply.body.empty()) return;
        const std::scoped_lock lock(writing_);
        send_all(output_, reply.body += '\n', caller_.patience);
    }

    McpServer& server_;
    int output_;
    Caller caller_;
    std::mutex writing_;
    std::atomic<std::size_t> busy_ = 0;

    std::mutex reading_;
    WireReader reader_;
    bool has_ended_ = false;
    std::size_t threads_ = 1;
    Crew helpers_{max_calls};  // Last, so that its threads end before the rest does.
};

}  // namespace

void serve_lines(McpServer& server, int input, int output, const Patience& patience) {
    LineServer(server, input, output, patience).take_turns();
}

}  // namespace devs
