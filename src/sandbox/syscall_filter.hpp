#pragma once

#include <linux/filter.h>

#include <vector>

namespace devs {

// Compiling is apart from installing so that it can overlap the rest of the set-up.
class SyscallFilter {
public:
    static SyscallFilter for_command(bool nested);
    // The supervisor parses hostile bytes, so it gives up running programs and reaching into other processes.
    static SyscallFilter for_supervisor();

    // For this thread, and the threads and processes that it starts from now on.
    void install() const;

private:
    explicit SyscallFilter(void* libseccomp_context);
    std::vector<sock_filter> program_;
};

}  // namespace devs
