// Talking to systemd. libsystemd is loaded on first use, which spares every other run a millisecond.
#pragma once

#include <sys/types.h>

#include "base/text.hpp"

namespace devs {

// Reports a state such as "READY=1" to the service manager, if one is listening.
void notify_systemd(const std::string& state);

// Whether standard error leads to the journal.
bool logs_to_journal();

// One journal entry, from "KEY=value" fields. A value may hold any bytes.
void send_to_journal(const Strings& fields);

// Whether this process's unit in the user's systemd has `Delegate=`. `kind` is "Service" or "Scope".
bool own_user_unit_delegates(const std::string& kind);

// Moves `process` into a new scope with `Delegate=`, in the user's systemd or, for root, the system's.
// systemd removes the scope, and the groups in it, when its last process ends.
void start_delegated_scope(const std::string& name, const std::string& description, pid_t process);

}  // namespace devs
