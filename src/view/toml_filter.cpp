#include "view/toml_filter.hpp"

#include <sstream>

#include "base/error.hpp"
#include "policy/toml.hpp"

namespace devs {
namespace {

void prune(toml::table& table, const std::string& prefix, std::string_view globs) {
    for (auto entry = table.begin(); entry != table.end();) {
        const auto path = cat(prefix, entry->first.str());
        bool keep = matches_any(globs, path);
        if (auto* inner = entry->second.as_table()) {
            prune(*inner, path + '.', globs);
            keep = !inner->empty();
        } else if (entry->second.is_array_of_tables()) {
            keep = false;
            for (auto& item : *entry->second.as_array()) {
                prune(*item.as_table(), path + '.', globs);
                keep = keep || !item.as_table()->empty();
            }
        }
        entry = keep ? std::next(entry) : table.erase(entry);
    }
}

}  // namespace

std::string keep_toml_keys(std::string_view text, std::string_view globs) {
    try {
        auto root = parse_toml(text, "");
        prune(root, "", globs);
        std::ostringstream out;
        if (!root.empty()) out << toml::toml_formatter(root, toml::format_flags::none) << '\n';
        return out.str();
    } catch (const Error&) {
        return "";
    }
}

}  // namespace devs
