#pragma once

#include "base/text.hpp"

namespace devs {

// Java's `cacerts` with more trusted certificates (DER). The result is JKS, which every Java reads.
std::string extend_keystore(std::string_view keystore, const Strings& certificates);

}  // namespace devs
