// A file given as standard input could be reopened for writing through /proc/self/fd/0, so the command
// gets a pipe with its content instead.
#pragma once

#include <string>

#include "base/process.hpp"

namespace devs {

class InputFeed {
public:
    explicit InputFeed(int file);
    InputFeed(const InputFeed&) = delete;
    // Moves the file back over what the command did not read, for whoever reads on.
    ~InputFeed();

    int command_end() const { return pipe_.first.get(); }
    int writing_end() const { return pipe_.second.get(); }  // -1 after the end of the file.
    void feed();

private:
    int file_;
    FdPair pipe_;
    std::string pending_;
};

}  // namespace devs
