#include "bridge/json.hpp"

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cmath>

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

void write_json(const json::value& value, std::string& out) {
    if (const auto* object = value.if_object()) {
        out += '{';
        for (const auto& each : *object) {
            out += cat(&each == object->begin() ? "" : ",", json::serialize(each.key()), ':');
            write_json(each.value(), out);
        }
        out += '}';
    } else if (const auto* list = value.if_array()) {
        out += '[';
        for (const auto& item : *list) {
            if (&item != list->begin()) out += ',';
            write_json(item, out);
        }
        out += ']';
    } else if (const auto* number = value.if_double()) {
        std::array<char, 32> digits{};
        const std::string_view text(digits.data(), std::to_chars(digits.begin(), digits.end(), *number).ptr);
        out += std::isfinite(*number) ? text : "null";
    } else {
        out += json::serialize(value);
    }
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
    std::string out;
    write_json(value, out);
    return out;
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
    return value.is_string() ? std::string(value.get_string()) : to_json(value);
}

}  // namespace devs
