// The seccomp filters. syscall_rules.cpp states them, and compiles them when the project is built.
#pragma once

#include <linux/filter.h>

#include <span>

namespace devs {

using SyscallFilter = std::span<const sock_filter>;

extern const SyscallFilter command_filter;
extern const SyscallFilter nested_command_filter;
extern const SyscallFilter supervisor_filter;

// For this thread, and the threads and processes that it starts from now on.
void install_filter(SyscallFilter filter);

}  // namespace devs
