// What the supervisor and init say to each other. Each request is one packet on the control socket and
// brings its own socket for the replies, so any number of processes and threads can share that one.
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstdint>

namespace devs::init {

constexpr int control_fd = 3;

// Where a standard stream of the command comes from.
enum class StreamSource : std::uint8_t { passed, terminal, null };

struct Request {
    enum class Kind : std::uint32_t {
        // Descriptors: the job's channel; a file with the folder, the arguments and the variables, each
        // ending in NUL; then the streams that are `passed`.
        spawn,
        // Descriptor: a channel, on which comes a socket of the sandbox's network.
        socket,
        // SIGTERM to everything. Init exits when nothing is left.
        terminate,
    };

    Kind kind = Kind::spawn;
    int family = 0;
    int socket_type = 0;

    std::uint32_t argument_count = 0;
    std::array<StreamSource, 3> streams{};
    std::uint32_t umask = 022;
    std::uint64_t ignored_signals = 0;  // Bit n - 1 for signal n.
    termios terminal_modes{};
    winsize terminal_size{};
};

// On a channel.
struct Message {
    enum class Kind : std::uint32_t {
        // From init.
        ready,         // Brings the pty's master, or the socket.
        failed,        // errno; the command has not run.
        no_folder,     // errno of chdir.
        not_executed,  // errno of exec.
        stopped,       // The signal.
        ended,         // The status, as from waitpid.
        // To init. When the channel closes, the job's process group is killed.
        signal_command,
        signal_group,
    };

    Kind kind = Kind::ready;
    int value = 0;
};

}  // namespace devs::init
