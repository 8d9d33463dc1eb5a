#pragma once

#include "session/control_socket.hpp"
#include "session/session.hpp"

namespace devs {

// The signals that stop or reload a session; they wait on the result.
Fd take_session_signals();

// Answers the control socket until the session is stopped, and returns the exit status.
int serve_session(Session& session, ControlListener& listener, const std::string& name, int signals,
                  const std::function<void()>& before_finish);

}  // namespace devs
