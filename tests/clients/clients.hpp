#pragma once

#include "network/network.hpp"

namespace devs::test {

// The clients that `prepare` installed are on PATH, and no variable names a CA.
class Clients : public Network {
protected:
    Clients() {
        env["PATH"] = cat(tools / "conda/bin:", env["PATH"]);
        env.erase("NODE_EXTRA_CA_CERTS");
    }

    // `devs-sandbox run -- COMMAND`. A refusal makes it fail.
    Outcome run_sandboxed(const Strings& command, const Strings& run_options = {}) {
        return devs(Strings{"run", "--fail-on-block"} + run_options + Strings{"--"} + command,
                    {.deadline = 3 * patience});
    }

    // Only inspection shows the proxy a method inside TLS.
    std::uint64_t inspected_requests(const std::string& method = "GET") {
        return audit_log().count("egress_allowed", {{"port", "443"}, {"method", method}});
    }

    const Path tools = tools_folder() / "clients";
};

}  // namespace devs::test
