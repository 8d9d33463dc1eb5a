// The one table behind the command line, the policy file's keys, `--help` and the completions.
#pragma once

#include <span>

#include "policy/config.hpp"

namespace devs {

struct Option {
    enum class Shape { flag, single, list };

    std::string_view name;  // Without dashes; empty where only a file can set it.
    std::string_view table;
    std::string_view key;
    Shape shape;
    std::string_view argument;
    std::string_view help;
    void (*apply)(Config&, const Setting&);
};

std::span<const Option> all_options();
const Option& option_named(std::string_view name);

}  // namespace devs
