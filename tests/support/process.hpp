// Runs a program and collects what it says. Every wait has a deadline, and throws when that passes.
#pragma once

#include <chrono>
#include <functional>
#include <iosfwd>
#include <map>

#include "base/files.hpp"

namespace devs::test {

// Generous, since it only ever ends a test that has already failed.
constexpr std::chrono::seconds patience{60};

enum class User { root = 0, ordinary = 1000 };  // The value is the uid and the gid.
enum class Side { workstation, internet };

struct Options {
    std::string input;                       // Written to stdin, which `wait` then closes.
    std::map<std::string, std::string> env;  // Added to the fixture's.
    Path cwd;                                // The project, unless set.
    std::optional<User> user;                // The fixture's, unless set.
    Side side = Side::workstation;
    bool terminal = false;  // A controlling terminal of 24 x 80; all output is then in `out`.
    std::chrono::seconds deadline = patience;
};

struct Outcome {
    int status = -1;  // 128+n after signal n.
    std::string out;
    std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// In a session of its own, whose process group is killed with this object.
class Process {
public:
    Process(const Strings& argv, const Options& options);
    Process(Process&&) = default;
    ~Process();

    pid_t pid() const { return pid_; }
    void write(std::string_view bytes);
    void close_input();
    void signal(int number) const;
    void resize(unsigned short rows, unsigned short columns) const;

    // Waits for `text` after the previous match, and returns what came up to and with it.
    std::string await_output(std::string_view text);
    std::string await_error(std::string_view text);
    std::string read_line();  // Without its line feed.

    bool running();
    const Outcome& so_far();
    Outcome wait();

private:
    bool exchange(int timeout_ms);
    void exchange_until(const std::function<bool()>& done, std::string_view what);
    std::string await(const std::string& stream, std::size_t& position, std::string_view text);

    std::string name_;
    std::chrono::seconds deadline_;
    pid_t pid_ = -1;
    Fd handle_, in_, out_, err_;
    std::string unsent_;
    bool closing_input_ = false;
    std::size_t out_position_ = 0, err_position_ = 0;
    Outcome outcome_;
};

// Polls `condition`; false when `patience` runs out.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

}  // namespace devs::test
