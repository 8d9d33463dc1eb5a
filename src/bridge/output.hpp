// What a tool prints, cut to a size that a client can take.
#pragma once

#include "bridge/patience.hpp"

namespace devs {

constexpr std::size_t max_tool_output = 1'000'000;

// Stands where text is left out: `cut_start`, a count, `cut_end`.
constexpr std::string_view cut_start = "\n[truncated: ";
constexpr std::string_view cut_end = " bytes left out]\n";
std::string cut_mark(std::uint64_t left_out);

// Keeps the start and the end, where the command and its verdict usually are.
class CappedText {
public:
    explicit CappedText(std::size_t limit) : half_(limit / 2) {}

    void add(std::string_view bytes);
    bool is_cut() const { return total_ > 2 * half_; }
    std::string text() const;

private:
    std::size_t half_;
    std::uint64_t total_ = 0;
    std::string head_;
    std::string tail_;
};

std::string capped(std::string_view text, std::size_t limit);

// The standard output and error of one command.
class Output {
public:
    explicit Output(std::size_t limit);

    std::vector<int> command_ends() const { return {out_pipe_.second.get(), err_pipe_.second.get()}; }

    // Reads until `fd` is readable, and then what the pipes hold; a process left in the background keeps them open.
    void collect_until(int fd, const Patience& patience);

    CappedText out;
    CappedText err;

private:
    FdPair out_pipe_ = make_pipe();
    FdPair err_pipe_ = make_pipe();
};

}  // namespace devs
