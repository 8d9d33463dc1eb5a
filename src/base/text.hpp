#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace devs {

using Strings = std::vector<std::string>;

template <typename Part>
void append(std::string& out, const Part& part) {
    if constexpr (std::same_as<Part, char>) {
        out += part;
    } else if constexpr (std::integral<Part>) {
        out += std::to_string(part);
    } else if constexpr (requires { part.native(); }) {
        out += part.native();
    } else {
        out += part;
    }
}

// Joins strings, paths and integers.
template <typename... Parts>
std::string cat(const Parts&... parts) {
    std::string out;
    (append(out, parts), ...);
    return out;
}

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool equals_ignoring_case(std::string_view left, std::string_view right);
bool contains(std::string_view text, std::string_view part);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(const Strings& parts, std::string_view separator);

// The trimmed, non-empty lines of a text file, without its byte-order mark.
std::vector<std::string_view> lines(std::string_view text);

// Digits alone: no sign, space or prefix.
std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10);

// `*` stands for any run of characters, slashes included.
bool matches_glob(std::string_view pattern, std::string_view text);
bool matches_any(std::string_view globs, std::string_view text);  // The globs have spaces between them.

// `; did you mean "x"?` for the candidate that `word` is a misspelling of, else nothing.
std::string suggestion(std::string_view word, const Strings& candidates);

// One line that is safe on a terminal: control characters and broken UTF-8 become `\xNN`.
std::string printable(std::string_view text);

// A double-quoted string that both JSON and TOML read back as `text`; broken UTF-8 becomes U+FFFD.
std::string in_quotes(std::string_view text);

// One word for a POSIX shell, quoted only where needed.
std::string shell_word(std::string_view text);

std::string to_hex(std::string_view bytes);
std::string percent_decode(std::string_view text);

}  // namespace devs
