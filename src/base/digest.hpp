#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace devs {

std::string sha256_hex(std::string_view bytes);
std::string sha1(std::string_view bytes);  // Only for formats that prescribe it.

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);  // Line breaks are passed over.

std::string random_bytes(std::size_t count);
std::string random_uuid();  // Version 4.

}  // namespace devs
