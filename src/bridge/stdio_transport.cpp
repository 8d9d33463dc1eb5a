#include "bridge/stdio_transport.hpp"

#include <deque>

#include "base/digest.hpp"
#include "bridge/crew.hpp"
#include "bridge/wire.hpp"

namespace devs {
namespace {

constexpr std::size_t max_calls = 32;

// Further messages are read ahead, since a cancellation may be among them. Past these places they wait in the input.
constexpr std::size_t waiting_places = 64;
constexpr std::size_t bytes_per_place = 4096;

// Threads take turns at the input, and each answers what it read, which spares a call the hand-over to another.
class LineServer {
public:
    // Poll reports a hang-up without being asked for any event.
    LineServer(McpServer& server, int input, int output, const Turnstile& large_reads, const Patience& patience)
        : server_(server),
          output_(output),
          large_reads_(large_reads),
          caller_{.scope = random_uuid(), .patience = patience.unless({.fd = output})},
          reader_(input) {}

    void take_turns() {
        while (auto work = next_from_input()) {
            for (; work; work = next_waiting()) send(work());
        }
    }

private:
    struct Message {
        McpServer::Work work;
        std::size_t size = 0;
        std::vector<std::shared_ptr<const void>> places;  // While it waits.
    };

    // Nothing at the end of the input.
    McpServer::Work next_from_input() {
        const std::scoped_lock lock(reading_);
        while (!has_ended_) {
            try {
                if (auto message = read_message(); message.work && start_or_queue(message)) {
                    return std::move(message.work);
                }
            } catch (const TooLong&) {
                send(refusal(413, "a message may have at most 16 MB"));
                reader_.skip_line(caller_.patience);
            }
        }
        return nullptr;
    }

    Message read_message() {
        try {
            return accept(reader_.line(large_message_size, caller_.patience));
        } catch (const TooLong&) {
            const auto place = large_reads_.enter(caller_.patience);
            auto message = accept(reader_.line(max_message_size, caller_.patience));
            reader_.release();
            return message;
        }
    }

    Message accept(std::string_view line) {
        has_ended_ = line.empty();
        return {trim(line).empty() ? nullptr : server_.accept(line, caller_), line.size()};
    }

    // True where this thread is to answer it, in which case another takes over the input.
    bool start_or_queue(Message& message) {
        const auto needed = std::min(1 + message.size / bytes_per_place, waiting_places);
        std::unique_lock lock(counting_);
        while (busy_ == max_calls && message.places.size() < needed) {
            lock.unlock();
            message.places.push_back(places_.enter(caller_.patience));
            lock.lock();
        }
        if (busy_ == max_calls) {
            waiting_.push_back(std::move(message));
            return false;
        }
        if (++busy_ == threads_) {
            helpers_.start([this] { take_turns(); });
            ++threads_;
        }
        return true;
    }

    McpServer::Work next_waiting() {
        const std::scoped_lock lock(counting_);
        if (waiting_.empty()) {
            --busy_;
            return nullptr;
        }
        auto work = std::move(waiting_.front().work);
        waiting_.pop_front();
        return work;
    }

    void send(McpReply reply) {
        if (reply.body.empty()) return;
        const std::scoped_lock lock(writing_);
        send_all(output_, reply.body += '\n', caller_.patience);
    }

    McpServer& server_;
    int output_;
    const Turnstile& large_reads_;
    Caller caller_;
    std::mutex writing_;

    std::mutex counting_;
    std::size_t busy_ = 0;
    std::size_t threads_ = 1;
    Turnstile places_{waiting_places};
    std::deque<Message> waiting_;

    std::mutex reading_;
    WireReader reader_;
    bool has_ended_ = false;
    Crew helpers_{max_calls};  // Last, so that its threads end before the rest does.
};

}  // namespace

void serve_lines(McpServer& server, int input, int output, const Turnstile& large_reads, const Patience& patience) {
    LineServer(server, input, output, large_reads, patience).take_turns();
}

}  // namespace devs
