// How other commands find a named session and talk to it: one request and one reply on a unix socket.
#pragma once

#include "base/files.hpp"
#include "base/process.hpp"

namespace devs {

// The name of a session, held by a lock that ends with its process, and the socket under that name.
class ControlListener {
public:
    // Throws where the name is taken.
    explicit ControlListener(std::string name);
    ControlListener(const ControlListener&) = delete;
    ~ControlListener();

    void listen();
    void stop_listening();
    int fd() const { return socket_.get(); }

    struct Call {
        Fd peer;
        Strings words;
    };
    // Nothing where the caller is not the owner, is in a sandbox, or says nothing.
    std::optional<Call> accept() const;

private:
    std::string name_;
    Fd lock_;
    Fd socket_;
};

// A request or its reply.
void send_words(int peer, bool succeeded, const Strings& words, std::vector<int> descriptors = {});

struct Reply {
    Strings words;
    std::vector<Fd> descriptors;
    pid_t pid = 0;  // The supervisor's.
};

// Throws with the session's own message where it refuses, and with code ESRCH where there is none of that name.
Reply call_session(const std::string& name, const Strings& words, Duration patience = std::chrono::seconds(120));

// Names that have a socket, whether or not anything still listens on it.
Strings session_names();

}  // namespace devs
