#include "bridge/json.hpp"

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>

#include "base/error.hpp"

namespace devs {
namespace {

// In blocks of a fixed size, which the compiler turns into vector instructions.
bool is_ascii(std::string_view bytes) {
    constexpr std::size_t block = 64;
    unsigned char seen = 0;
    for (; bytes.size() >= block; bytes.remove_prefix(block)) {
        const char* start = bytes.data();
        for (std::size_t at = 0; at < block; ++at) seen |= start[at];
    }
    for (const char byte : bytes) seen |= byte;
    return seen < 0x80;
}

}  // namespace

json::value parse_json(std::string_view text, std::size_t max_depth) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    json::parse_options options;
    options.max_depth = max_depth;
    boost::system::error_code error;
    auto value = json::parse(text, error, {}, options);
    if (error == json::error::too_deep) fail("the JSON is nested more than ", max_depth, " levels deep");
    if (error) fail("this is not JSON: ", error.message());
    return value;
}

std::string to_json(const json::value& value) {
    return json::serialize(value);
}

const json::value& member(const json::value& value, std::string_view key) {
    static const json::value null;
    const auto* found = value.is_object() ? value.get_object().if_contains(key) : nullptr;
    return found == nullptr ? null : *found;
}

std::string_view text_of(const json::value& value, std::string_view key) {
    const auto* text = member(value, key).if_string();
    return text == nullptr ? std::string_view() : std::string_view(*text);
}

json::string json_text(std::string_view bytes) {
    if (is_ascii(bytes)) return json::string(bytes);
    return std::move(json::parse(in_quotes(bytes)).as_string());
}

json::array json_list(const Strings& texts) {
    json::array list;
    for (const auto& text : texts) list.emplace_back(json_text(text));
    return list;
}

std::string plain_text(const json::value& value) {
    if (value.is_string()) return std::string(value.get_string());
    if (!value.is_double()) return to_json(value);
    std::array<char, 400> digits{};
    return {digits.data(),
            std::to_chars(digits.begin(), digits.end(), value.get_double(), std::chars_format::fixed).ptr};
}

}  // namespace devs
