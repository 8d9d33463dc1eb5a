#pragma once

namespace devs {

// Loads the gateway's rules into the calling thread's network namespace.
void load_firewall();

}  // namespace devs
