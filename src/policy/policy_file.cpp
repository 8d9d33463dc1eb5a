#include "policy/policy_file.hpp"

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "policy/options.hpp"
#include "policy/toml.hpp"

namespace devs {
namespace {

const Strings& preset_keys() {
    static const Strings keys{"preset.description", "preset.commands", "preset.learn", "mirrors.ask",
                              "mirrors.variables",  "mirrors.files",   "mirrors.keys", "mirrors.allow"};
    return keys;
}

std::string on_one_line(const toml::node& node) {
    Strings items;
    if (const auto* table = node.as_table()) {
        for (const auto& [key, value] : *table) {
            const bool is_bare = !key.empty() && std::ranges::all_of(key.str(), [](unsigned char letter) {
                return std::isalnum(letter) != 0 || letter == '_';
            });
            items.push_back(cat(is_bare ? cat(key.str()) : in_quotes(key.str()), " = ", on_one_line(value)));
        }
        return cat("{ ", join(items, ", "), " }");
    }
    if (const auto* array = node.as_array()) {
        for (const auto& item : *array) items.push_back(on_one_line(item));
        return cat('[', join(items, ", "), ']');
    }
    if (node.is_string()) return in_quotes(node.as_string()->get());
    std::ostringstream out;
    out << toml::toml_formatter(node);
    return out.str();
}

class Reader {
public:
    explicit Reader(const std::shared_ptr<const Source>& source) : source_(source) {
        for (const auto& option : all_options()) known_.push_back(cat(option.table, '.', option.key));
        if (source->kind == Source::Kind::preset) std::ranges::copy(preset_keys(), std::back_inserter(known_));
    }

    PolicyFile read(const toml::table& root) {
        for (const auto& [key, node] : root) {
            const auto table = normal_key(key);
            if (!node.is_table()) unknown_key("", key);
            if (keys_of(table).empty()) {
                Strings tables;
                for (const auto& known : known_) tables.push_back(known.substr(0, known.find('.')));
                reject(key, cat("unknown table [", key.str(), ']', suggestion(table, tables)));
            }
            for (const auto& [inner, value] : *node.as_table()) read_key(table, inner, value);
        }
        std::ranges::stable_sort(file_.settings, {}, &Setting::line);
        return std::move(file_);
    }

private:
    template <typename Located>
    [[noreturn]] void reject(const Located& where, const std::string& problem) const {
        fail(source_->name, ':', where.source().begin.line, ": ", problem);
    }

    Strings keys_of(const std::string& table) const {
        Strings keys;
        for (const auto& known : known_) {
            if (known.starts_with(table + '.')) keys.push_back(known.substr(table.size() + 1));
        }
        return keys;
    }

    [[noreturn]] void unknown_key(const std::string& table, const toml::key& key) const {
        const auto name = normal_key(key);
        auto hint = suggestion(name, keys_of(table));
        for (const auto& option : all_options()) {
            if (option.key != name && replace_all(option.name, "-", "_") != name) continue;
            hint = cat("; did you mean \"", option.key, '"',
                       option.table == table ? "" : cat(" in [", option.table, ']'), '?');
        }
        if (hint.empty()) {
            hint = table.empty() ? "; keys go under a table such as [network]"
                                 : cat("; the keys are ", join(keys_of(table), ", "));
        }
        reject(key, cat("unknown key ", in_quotes(key.str()), table.empty() ? "" : cat(" in [", table, ']'), hint));
    }

    std::string scalar(const toml::node& node, std::string_view key, bool flag) const {
        if (flag) {
            if (!node.is_boolean()) reject(node, cat('"', key, "\" takes true or false, without quotes"));
            return node.as_boolean()->get() ? "true" : "false";
        }
        if (node.is_string()) return node.as_string()->get();
        if (node.is_integer()) return cat(node.as_integer()->get());
        if (node.is_floating_point()) return std::to_string(node.as_floating_point()->get());
        reject(node, cat('"', key, "\" takes text in quotes or a number here"));
    }

    void read_key(const std::string& table, const toml::key& key, const toml::node& node) {
        const auto name = normal_key(key);
        const auto dotted = cat(table, '.', name);
        const auto index = static_cast<std::size_t>(std::ranges::find(known_, dotted) - known_.begin());
        if (index == known_.size()) unknown_key(table, key);
        const auto* option = index < all_options().size() ? &all_options()[index] : nullptr;
        const auto add = [&](const toml::node& item) {
            if (option == nullptr) {
                file_.preset_keys[dotted].push_back(scalar(item, name, item.is_boolean()));
            } else if (option->argument == "TABLE" || option->argument == "WORDS") {
                file_.settings.push_back({option, on_one_line(item), source_, item.source().begin.line, true});
            } else {
                auto value = scalar(item, name, option->shape == Option::Shape::flag);
                file_.settings.push_back({option, std::move(value), source_, item.source().begin.line});
            }
        };
        if (node.is_array() && (option == nullptr || option->shape == Option::Shape::list)) {
            for (const auto& item : *node.as_array()) add(item);
        } else {
            add(node);
        }
    }

    std::shared_ptr<const Source> source_;
    Strings known_;  // "table.key", in the order of the options.
    PolicyFile file_;
};

}  // namespace

PolicyFile parse_policy_file(std::string_view text, const std::shared_ptr<const Source>& source) {
    return Reader(source).read(parse_toml(text, source->name));
}

Config read_policy_file(std::string_view text, const Source& source) {
    Config config;
    for (const auto& setting : parse_policy_file(text, std::make_shared<const Source>(source)).settings) {
        config.add(setting);
    }
    return config;
}

}  // namespace devs
