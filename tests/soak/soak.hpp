// What the endurance tests share. They bound memory, descriptors and disk; speeds are only printed.
#pragma once

#include "network/network.hpp"

namespace devs::test {

constexpr std::uint64_t kilobyte = 1000;
constexpr std::uint64_t megabyte = 1000 * kilobyte;

// The proxy makes a few pipes when it first needs them, and keeps them.
constexpr std::size_t shared_pipe_ends = 8;

// The second under DEVS_SOAK=full.
int short_or_full(int brief, int full);

// The three ways through the proxy. Each is the first label of a name below `own`.
inline const Strings routes = {"plain", "tunnelled", "inspected"};

template <typename... Parts>
void print_figure(const Parts&... parts) {
    std::cout << cat("[  FIGURE  ] ", parts...) << '\n' << std::flush;
}

class Soak : public Network {
protected:
    Soak();

    // The options that open all of `routes`.
    static Strings route_rules();

    void start_nginx();

    // Starts client.py in a sandbox whose supervisor has this hard limit on open files.
    void start_client(const Strings& run_options = {}, int open_files = 20'000);

    // Has the client call one of its functions, and returns the result.
    template <typename... Words>
    std::string ask(const Words&... words) {
        client_->write(cat(cat(words, ' ')..., '\n'));
        return client_->read_line();
    }

    Outcome end_client() { return client_->wait(); }

    // Of the supervisor.
    std::uint64_t memory() const { return status_bytes("VmRSS:"); }
    std::uint64_t peak_memory() const { return status_bytes("VmHWM:"); }
    std::size_t descriptors() const;
    std::uint64_t processor_ms() const;

    // Waits until the supervisor holds no more descriptors than it did before any traffic.
    testing::AssertionResult descriptors_return() const;

private:
    Path proc(const char* name) const { return cat("/proc/", client_->pid(), '/', name); }
    std::uint64_t status_bytes(std::string_view key) const;

    std::optional<Process> client_;
    std::size_t first_descriptors_ = 0;
};

}  // namespace devs::test
