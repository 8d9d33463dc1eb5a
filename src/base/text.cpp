#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace devs {
namespace {

char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
}

struct Character {
    char32_t code;
    std::size_t size;
};

std::optional<Character> first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return Character{lead, 1};
    const std::size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return std::nullopt;
    char32_t code = lead & (0x7fU >> size);
    for (const char next : text.substr(1, size - 1)) {
        if ((next & 0xc0) != 0x80) return std::nullopt;
        code = code << 6U | (next & 0x3fU);
    }
    const char32_t least = size == 4 ? 0x10000 : size == 3 ? 0x800 : 0x80;
    if (code < least || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return std::nullopt;
    return Character{code, size};
}

// Direction overrides count: they reorder what a reader sees.
bool is_control(char32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// Swapped neighbours count as one edit, since that is the commonest slip.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> older(to.size() + 1), previous(to.size() + 1), row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= from.size(); ++i) {
        older = previous;
        previous = row;
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    const auto blank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; };
    while (!text.empty() && blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && blank(text.back())) text.remove_suffix(1);
    return text;
}

std::string to_lower(std::string_view text) {
    std::string out(text);
    std::ranges::transform(out, out.begin(), lower);
    return out;
}

std::string to_upper(std::string_view text) {
    std::string out(text);
    for (char& letter : out) {
        if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - ('a' - 'A'));
    }
    return out;
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, lower, lower);
}

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string out;
    for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
        out.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return out.append(text);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        const auto at = separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
        if (const auto piece = trim(text.substr(0, at)); !piece.empty()) pieces.push_back(piece);
        if (at == std::string_view::npos) break;
        text.remove_prefix(at + 1);
    }
    return pieces;
}

std::string join(const Strings& parts, std::string_view separator) {
    std::string out;
    for (const auto& part : parts) {
        if (&part != parts.data()) out += separator;
        out += part;
    }
    return out;
}

std::vector<std::string_view> lines(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    return split(text, "\n");
}

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
    if (error != std::errc() || end != text.end()) return std::nullopt;
    return number;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
    auto star = pattern.find('*');
    if (star == std::string_view::npos) return pattern == text;
    if (!text.starts_with(pattern.substr(0, star))) return false;
    text.remove_prefix(star);
    pattern.remove_prefix(star + 1);
    while ((star = pattern.find('*')) != std::string_view::npos) {
        const auto at = text.find(pattern.substr(0, star));
        if (at == std::string_view::npos) return false;
        text.remove_prefix(at + star);
        pattern.remove_prefix(star + 1);
    }
    return text.ends_with(pattern);
}

bool matches_any(std::string_view globs, std::string_view text) {
    while (!globs.empty()) {
        const auto glob = globs.substr(0, globs.find(' '));
        if (matches_glob(glob, text)) return true;
        globs.remove_prefix(std::min(glob.size() + 1, globs.size()));
    }
    return false;
}

std::string suggestion(std::string_view word, const Strings& candidates) {
    const auto typed = to_lower(word.substr(0, 64));
    std::size_t least = std::max<std::size_t>(2, typed.size() / 3) + 1;
    std::string nearest;
    for (const auto& candidate : candidates) {
        const bool abbreviated = typed.size() > 2 && candidate.starts_with(typed);
        const auto distance = abbreviated ? 1 : edit_distance(typed, candidate);
        if (distance < least && distance < candidate.size()) {
            least = distance;
            nearest = candidate;
        }
    }
    return nearest.empty() ? "" : cat("; did you mean \"", nearest, "\"?");
}

std::string printable(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        const auto character = first_character(text);
        const bool safe = character && !is_control(character->code);
        const auto piece = text.substr(0, safe ? character->size : 1);
        out += safe ? std::string(piece) : "\\x" + to_hex(piece);
        text.remove_prefix(piece.size());
    }
    return out;
}

std::string in_quotes(std::string_view text) {
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
    const std::string_view plain(text.begin(), std::ranges::find_if_not(text, is_plain));
    std::string out;
    out.reserve(text.size() + 2);
    out.append(1, '"').append(plain);
    for (text.remove_prefix(plain.size()); !text.empty();) {
        const auto character = first_character(text);
        if (!character) {
            out += "\\ufffd";
        } else if (is_control(character->code)) {
            out += "\\u" + to_hex(cat(static_cast<char>(character->code >> 8U), static_cast<char>(character->code)));
        } else {
            if (text[0] == '"' || text[0] == '\\') out += '\\';
            out += text.substr(0, character->size);
        }
        text.remove_prefix(character ? character->size : 1);
    }
    out += '"';
    return out;
}

std::string shell_word(std::string_view text) {
    constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,/:@=+%";
    if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
    return cat('\'', replace_all(text, "'", "'\\''"), '\'');
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string out;
    for (const char byte : bytes) {
        out += digits[static_cast<unsigned char>(byte) >> 4U];
        out += digits[byte & 0xfU];
    }
    return out;
}

std::string percent_decode(std::string_view text) {
    std::string out;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto byte =
            text[at] == '%' && at + 2 < text.size() ? parse_number(text.substr(at + 1, 2), 16) : std::nullopt;
        out += byte ? static_cast<char>(*byte) : text[at];
        if (byte) at += 2;
    }
    return out;
}

}  // namespace devs
