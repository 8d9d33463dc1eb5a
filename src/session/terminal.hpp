// Joins the user's terminal to the command's private one. The command never holds the real terminal, so it can
// neither type into it nor keep reading it afterwards.
#pragma once

#include <optional>

#include "base/process.hpp"
#include "init/protocol.hpp"

namespace devs {

class Terminal {
public:
    // `streams` are our descriptors for the command's three; at least one is a terminal.
    explicit Terminal(const std::array<int, 3>& streams);
    Terminal(const Terminal&) = delete;
    ~Terminal() { release(); }

    void describe(init::Request& request) const;
    void attach(Fd master);

    // What to wait for; a descriptor is -1 where there is nothing.
    struct Interest {
        int keyboard;
        int master;
        bool has_input_for_master;
        bool needs_polling;
    };
    Interest interest();

    bool pass_input();  // False once the terminal has hung up.
    void pass_pending_input();
    bool pass_output();  // False where there was none.
    void pass_size() const;

    // Gives the terminal back in the state we found it, until `interest` takes it again.
    void release();
    bool take_suspend_key() { return std::exchange(saw_suspend_key_, false); }
    bool saw_interrupt_key() const { return saw_interrupt_key_; }

private:
    bool is_in_foreground() const;
    bool command_wants_keys();
    void take();

    Fd own_;  // /dev/tty, where standard input is something else.
    int keyboard_ = -1;
    int screen_ = -1;
    Fd master_;
    termios modes_{};
    bool is_alone_;  // No other program of a pipeline is likely to read the terminal.
    bool shares_screen_;
    bool is_raw_ = false;
    bool had_unread_keys_ = false;
    bool saw_suspend_key_ = false;
    bool saw_interrupt_key_ = false;
    Clock::time_point next_look_;
    std::string pending_;
};

}  // namespace devs
