#include "proxy/pipe_load.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "base/process.hpp"

namespace devs {
namespace {

long splice_now(int from, int to, std::size_t size) {
    return ::splice(from, nullptr, to, nullptr, size, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
}

}  // namespace

struct PipeLoad::Pipe {
    FdPair ends;
    PipeLoad* holder = nullptr;
    std::uint64_t turn = 0;
};

PipeLoad::Pipe& PipeLoad::claim_pipe() {
    static thread_local std::array<Pipe, 4> pipes;
    static thread_local std::uint64_t turns = 0;
    auto* chosen = pipes.data();
    for (auto& pipe : pipes) {
        if (chosen->holder != nullptr && (pipe.holder == nullptr || pipe.turn < chosen->turn)) chosen = &pipe;
    }
    if (chosen->holder != nullptr) chosen->holder->leave_pipe();
    if (!chosen->ends.first) {
        chosen->ends = make_pipe();
        ::fcntl(chosen->ends.second.get(), F_SETPIPE_SZ, capacity);  // A smaller pipe is only slower.
    }
    chosen->turn = ++turns;
    return *chosen;
}

void PipeLoad::leave_pipe() noexcept {
    spilled_.resize(size_);
    // Leftovers would reach another connection's peer.
    if (size_ > 0 && ::read(pipe_->ends.first.get(), spilled_.data(), size_) != std::ssize(spilled_)) std::abort();
    pipe_->holder = nullptr;
    pipe_ = nullptr;
}

PipeLoad::~PipeLoad() {
    if (pipe_ != nullptr) leave_pipe();
}

long PipeLoad::fill_from(int socket, std::size_t limit) {
    auto& pipe = claim_pipe();
    const auto filled = splice_now(socket, pipe.ends.second.get(), limit);
    if (filled > 0) {
        size_ = filled;
        pipe_ = &pipe;
        pipe.holder = this;
    }
    return filled;
}

long PipeLoad::pass_to(int socket) {
    const auto passed = pipe_ != nullptr ? splice_now(pipe_->ends.first.get(), socket, size_)
                                         : ::send(socket, &spilled_[spilled_.size() - size_], size_, MSG_NOSIGNAL);
    if (passed <= 0) return passed;
    size_ -= passed;
    if (size_ == 0 && pipe_ != nullptr) leave_pipe();
    if (size_ == 0) std::string().swap(spilled_);
    return passed;
}

}  // namespace devs
