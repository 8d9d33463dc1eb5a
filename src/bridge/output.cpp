#include "bridge/output.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>

namespace devs {
namespace {

void empty_pipe(const Fd& pipe, CappedText& text) {
    int held = 0;
    if (::ioctl(pipe.get(), FIONREAD, &held) != 0 || held == 0) return;
    std::string bytes(held, '\0');
    const auto size = ::read(pipe.get(), bytes.data(), bytes.size());
    if (size > 0) text.add(std::string_view(bytes).substr(0, size));
}

}  // namespace

std::string cut_mark(std::uint64_t left_out) {
    return cat(cut_start, left_out, cut_end);
}

void CappedText::add(std::string_view bytes) {
    total_ += bytes.size();
    const auto first = bytes.substr(0, half_ - head_.size());
    head_ += first;
    tail_ += bytes.substr(first.size());
    if (tail_.size() > 2 * half_) tail_.erase(0, tail_.size() - half_);
}

std::string CappedText::text() const {
    if (!is_cut()) return head_ + tail_;
    return cat(head_, cut_mark(total_ - 2 * half_), std::string_view(tail_).substr(tail_.size() - half_));
}

std::string capped(std::string_view text, std::size_t limit) {
    CappedText kept(limit);
    kept.add(text);
    return kept.text();
}

Output::Output(std::size_t limit) : out(limit), err(limit) {
    // A command can reopen its pipe through /proc, and take the bytes that we were about to read.
    for (const auto* pipe : {&out_pipe_, &err_pipe_}) ::fcntl(pipe->first.get(), F_SETFL, O_NONBLOCK);
}

void Output::collect_until(int fd, const Patience& patience) {
    std::array<pollfd, 3> events{{{.fd = fd, .events = POLLIN},
                                  {.fd = out_pipe_.first.get(), .events = POLLIN},
                                  {.fd = err_pipe_.first.get(), .events = POLLIN}}};
    while (events[0].revents == 0) {
        patience.wait(events);
        empty_pipe(out_pipe_.first, out);
        empty_pipe(err_pipe_.first, err);
    }
}

}  // namespace devs
