#define TOML_IMPLEMENTATION
#include "policy/toml.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace devs {
namespace {

// toml++ limits nested values, but follows a dotted key until the stack ends.
void refuse_deep_keys(std::string_view text, const std::string& name) {
    constexpr int max_depth = 256;
    int dots = 0;
    char quote = 0;  // Or `#`. A key stays on one line, so each line starts afresh.
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\n' || (quote == 0 && (letter == ',' || letter == '='))) dots = 0;
        if (letter == '\n' || (letter == quote && quote != '#')) {
            quote = 0;
        } else if (const auto fence = text.substr(at, 3); quote == 0 && (fence == "'''" || fence == R"(""")")) {
            for (at += 3; at < text.size() && text.substr(at, 3) != fence;) {
                at += text[at] == '\\' && letter == '"' ? 2 : 1;
            }
            at = std::min(text.find_first_not_of(letter, at), text.size()) - 1;
        } else if (quote == 0 && contains("\"'#", {&letter, 1})) {
            quote = letter;
        } else if (quote == '"' && letter == '\\' && text.substr(at + 1, 1) != "\n") {
            ++at;
        } else if (quote == 0 && letter == '.' && ++dots > max_depth) {
            fail(name, ": a key is nested more than ", max_depth, " deep");
        }
    }
}

}  // namespace

toml::table parse_toml(std::string_view text, const std::string& name) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        fail(name, ":1: this is UTF-16; save it as UTF-8");
    }
    refuse_deep_keys(text, name);
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        fail(name, ':', error.source().begin.line, ": ", error.description());
    }
}

std::string normal_key(const toml::key& key) {
    return replace_all(to_lower(key.str()), "-", "_");
}

const toml::node* member(const toml::node* table, std::string_view name) {
    if (table == nullptr || !table->is_table()) return nullptr;
    for (const auto& [key, node] : *table->as_table()) {
        if (normal_key(key) == name) return &node;
    }
    return nullptr;
}

}  // namespace devs
