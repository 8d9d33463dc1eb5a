#pragma once

#include <csignal>

#include "base/error.hpp"
#include "support/workstation.hpp"

namespace devs::test {

// Sessions that a test leaves running are stopped after it.
class NamedSessions : public Workstation {
protected:
    void TearDown() override {
        for (const auto& name : started_) devs({"stop", name});
    }

    Outcome try_start(const std::string& name, const Strings& options = {}) {
        started_.push_back(name);
        return devs(Strings{"start", name} + options);
    }

    void start_session(const std::string& name, const Strings& options = {}) {
        const auto outcome = try_start(name, options);
        if (outcome.status != 0) fail("cannot start ", name, ": ", testing::PrintToString(outcome));
    }

    // Returns once the session answers.
    Process start_in_foreground(const std::string& name, const Strings& options = {}) {
        auto supervisor = start(Strings{product, "start", name, "--foreground"} + options);
        if (!eventually([&] { return !supervisor.running() || exec(name, "true").status == 0; }) ||
            !supervisor.running()) {
            fail("cannot start ", name, ": ", testing::PrintToString(supervisor.so_far()));
        }
        return supervisor;
    }

    Process start_exec(const std::string& name, const std::string& script, const Options& options = {}) {
        return start({product, "exec", name, "--", "sh", "-c", script}, options);
    }

    Outcome exec(const std::string& name, const std::string& script, const Options& options = {}) {
        return start_exec(name, script, options).wait();
    }

    Fields listing() { return parse_json(must("devs-sandbox list --json")); }

    bool lists_nothing() { return trim(must("devs-sandbox list --json")) == "[]"; }

    // Of the only session.
    pid_t supervisor_pid() { return std::stoi(listing().at("0.pid")); }

    Path control_socket(const std::string& name) const {
        return Path(env.at("XDG_RUNTIME_DIR")) / "devs-sandbox" / (name + ".sock");
    }

    void write_session_file(const std::string& name, std::string_view content) {
        write(home / ".config/devs-sandbox/sessions" / (name + ".toml"), content);
    }

    // Zombies aside: a supervisor in the background is an orphan, which process 1 reaps when it likes.
    bool user_has_processes() {
        return run({"pgrep", "--runstates", "D,R,S,T", "--uid", cat(static_cast<int>(user))}, {.user = User::root})
                   .status == 0;
    }

private:
    Strings started_;
};

}  // namespace devs::test
