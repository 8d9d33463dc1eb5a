// A file given as standard output could be reopened through /proc/self/fd, to read or erase what it held before.
// Where it holds anything, the command gets a pipe instead.
#pragma once

#include "base/process.hpp"

namespace devs {

class OutputRelay {
public:
    explicit OutputRelay(int file);

    int command_end() const { return pipe_.second.get(); }
    void command_has_its_end() { pipe_.second.reset(); }
    int reading_end() const { return pipe_.first.get(); }  // -1 after the end.

    bool pass();  // False where nothing was waiting. Throws where the file cannot be written.

    // Passes what is left. Whatever the command left running keeps its output, through a process of our own.
    void finish();

private:
    int file_;
    FdPair pipe_;
};

}  // namespace devs
