// Finds the values of the secrets, and what the sandbox gets in their place.
#pragma once

#include "base/user.hpp"
#include "policy/config.hpp"
#include "proxy/secrets.hpp"

namespace devs {

struct Credentials {
    // Reads the variables and files, and runs the commands, that the configuration names.
    explicit Credentials(const Config& config);

    // Sets the placeholders, also inside any other variable that would have carried a value in.
    void disguise(Variables& variables) const;

    std::vector<Secret> secrets;
    std::vector<Rule> hosts;
    std::string npmrc;  // The user's, with placeholders for its tokens.

private:
    void add_npm_tokens(const Config& config);
    Strings variable_names_;
};

// The hosts of the secrets that have a source, without reading any.
std::vector<Rule> configured_secret_hosts(const Config& config);

}  // namespace devs
