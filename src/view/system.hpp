#pragma once

#include "view/view.hpp"

namespace devs {

struct SystemOptions {
    bool nested = false;
    bool whole_sys = false;
    std::string resolv_conf;
    Path home;
};

// The host's programs and settings, read-only, and the sandbox's own /dev, /proc, /run and /tmp.
void add_system(View& view, const SystemOptions& options);

// Covers the unix sockets in what is visible: those that the kernel lists, and those `found`. Call it last.
void mask_host_sockets(View& view, const Paths& found);

}  // namespace devs
