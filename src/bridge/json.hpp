// JSON from clients and from the sandbox, neither of which is trusted.
#pragma once

#include <boost/json/value.hpp>

#include "base/text.hpp"

namespace devs {

namespace json = boost::json;

constexpr std::size_t max_message_size = 16'000'000;
constexpr std::size_t max_json_depth = 64;

// Throws with what is wrong. A byte-order mark is passed over.
json::value parse_json(std::string_view text, std::size_t max_depth = max_json_depth);
std::string to_json(const json::value& value);  // With numbers as a person writes them: 19.99, not 1.999E1.

// Null, or empty text, where `value` is not an object with such a member.
const json::value& member(const json::value& value, std::string_view key);
std::string_view text_of(const json::value& value, std::string_view key);

// Broken UTF-8 becomes U+FFFD.
json::string json_text(std::string_view bytes);
json::array json_list(const Strings& texts);

// A string without its quotes; anything else as JSON.
std::string plain_text(const json::value& value);

}  // namespace devs
