#pragma once

#include "base/text.hpp"

namespace devs {

// A policy file's `text` with more values in a list of `[network]`. Comments, layout and line ends stay.
std::string add_to_network_list(std::string_view text, std::string_view key, const Strings& values);

}  // namespace devs
