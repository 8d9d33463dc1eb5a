#pragma once

#include "base/files.hpp"

namespace devs {

// Makes the caller's ids, as they were outside, the only ones of this user namespace.
void map_identity(uid_t user, gid_t group);

// Empties all five capability sets for good, even for root, and sets no_new_privs.
void drop_privileges();

// Whether the kernel's Landlock can refuse connections to unix sockets (Linux 7.1).
bool landlock_guards_sockets();

// Where it can: refuses every socket made outside the sandbox, but for those at `allowed`.
void restrict_sockets(const Paths& allowed);

}  // namespace devs
