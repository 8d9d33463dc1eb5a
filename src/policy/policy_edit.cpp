#include "policy/policy_edit.hpp"

#include "policy/toml.hpp"

namespace devs {
namespace {

// toml++ counts columns in characters, from 1, after the byte-order mark.
std::size_t offset_of(std::string_view text, toml::source_position position) {
    std::size_t at = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
    for (auto line = position.line; line > 1; --line) at = text.find('\n', at) + 1;
    for (auto column = position.column; column > 1 && at < text.size(); --column) {
        for (++at; at < text.size() && (text[at] & 0xc0) == 0x80;) ++at;
    }
    return at;
}

}  // namespace

std::string add_to_network_list(std::string_view text, std::string_view key, const Strings& values) {
    std::string out(text);
    if (values.empty()) return out;
    const auto root = parse_toml(text, "the policy file");
    const std::string newline = contains(text, "\r\n") ? "\r\n" : "\n";
    Strings items;
    for (const auto& value : values) items.push_back(in_quotes(value));
    const auto inline_list = join(items, ", ");
    const auto tall_list = cat(newline, "  ", join(items, cat(',', newline, "  ")));
    const auto entry = cat(key, " = [", inline_list.size() > 80 ? cat(tall_list, ',', newline) : inline_list, ']');

    const auto* network = member(&root, "network");
    const auto* list = member(network, key);
    if (list != nullptr && list->is_array() && !list->as_array()->empty()) {
        // Before the first item, so that each comment stays beside the item it is about.
        const auto& first = list->as_array()->front();
        const bool tall = first.source().begin.line != list->source().begin.line;
        const auto separator = tall ? cat(',', newline, std::string(first.source().begin.column - 1, ' ')) : ", ";
        out.insert(offset_of(text, first.source().begin), join(items, separator) + separator);
    } else if (list != nullptr && list->is_array()) {
        out.insert(offset_of(text, list->source().begin) + 1, inline_list);
    } else if (list != nullptr) {
        out.insert(offset_of(text, list->source().end), cat(", ", inline_list, ']'));
        out.insert(offset_of(text, list->source().begin), "[");
    } else if (network == nullptr) {
        if (!out.empty()) out += out.ends_with('\n') ? newline : newline + newline;
        out += cat("[network]", newline, entry, newline);
    } else if (const auto start = offset_of(text, network->source().begin); text[start] == '[') {
        if (text.find('\n', start) == std::string_view::npos) out += newline;
        out.insert(out.find('\n', start) + 1, entry + newline);
    } else if (text[start] == '{') {
        out.insert(start + 1, cat(' ', key, " = [", inline_list, network->as_table()->empty() ? "] " : "],"));
    } else {
        out.insert(start, cat("network.", entry, newline));
    }
    parse_toml(out, "the merged policy file");
    return out;
}

}  // namespace devs
