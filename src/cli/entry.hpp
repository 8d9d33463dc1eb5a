#pragma once

#include <fcntl.h>

#include <csignal>

#include "base/error.hpp"
#include "base/log.hpp"
#include "session/exit_status.hpp"
#include "session/foreground.hpp"

namespace devs {

// What `main` does around its work, in both executables.
inline int enter(int (*work)(Strings), int count, char** words) {
    try {
        // A closed standard stream would be taken by the next file we open, and then handed to the command.
        for (int stream = 0; stream < 3; ++stream) {
            if (::fcntl(stream, F_GETFD) < 0) check(::open("/dev/null", O_RDWR), "open /dev/null");
        }
        (void)std::signal(SIGCHLD, SIG_DFL);  // If our caller ignored it, we could not wait for children.
        const int status = work({words + 1, words + count});
        pass_on_interrupt();
        return status;
    } catch (const std::exception& error) {
        log_error(error.what());
        return setup_failure_status;
    }
}

}  // namespace devs
