#include "bridge/worker_pool.hpp"

#include <fcntl.h>
#include <sys/socket.h>

namespace devs {
namespace {

constexpr std::size_t max_idle_workers = 16;

FdPair make_stream_pair() {
    std::array<int, 2> ends{};
    check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
    return {Fd(ends[0]), Fd(ends[1])};
}

json::value result_of(json::value reply) {
    if (!member(reply, "result").is_object()) fail(text_of(reply, "error"));
    return std::move(reply.get_object()["result"]);
}

}  // namespace

WorkerPool::Worker::Worker(int control, const init::Command& command)
    : sockets_(make_stream_pair()),
      job_(control, command, {sockets_.second.get(), -1, -1}),
      reader_(sockets_.first.get()) {
    sockets_.second.reset();
}

json::value WorkerPool::Worker::ask(std::string_view request, const Patience& patience) {
    const int socket = sockets_.first.get();
    send_all(socket, request, patience);
    std::array<pollfd, 2> events{{{.fd = socket, .events = POLLIN}, {.fd = job_.news(), .events = POLLIN}}};
    while (events[0].revents == 0) {
        patience.wait(events);
        if (events[1].revents != 0 && job_.hear()) break;
    }
    const auto reply = reader_.line(max_message_size, patience);
    if (reply.empty()) fail("the tool's process was killed before it answered");
    return parse_json(reply);
}

std::unique_ptr<WorkerPool::Worker> WorkerPool::take_idle() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    auto worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
}

json::value WorkerPool::ask(const json::value& request, const Patience& patience) {
    const auto line = to_json(request) + '\n';
    for (;;) {
        auto worker = take_idle();
        const bool is_new = !worker;
        if (is_new) worker = std::make_unique<Worker>(control_, command_);
        json::value reply;
        try {
            reply = worker->ask(line, patience);
        } catch (const Error& error) {
            // These two mean that it died with the request unread, so nothing is done twice.
            if (!is_new && (error.code() == EPIPE || error.code() == ECONNRESET)) continue;
            throw;
        }
        const std::scoped_lock lock(mutex_);
        if (idle_.size() < max_idle_workers) idle_.push_back(std::move(worker));
        return result_of(std::move(reply));
    }
}

json::value WorkerPool::ask_once(const json::value& request, const Patience& patience) {
    return result_of(Worker(control_, command_).ask(to_json(request) + '\n', patience));
}

}  // namespace devs
