#include "policy/policy_file.hpp"

// Its assertions fire on broken input that the parser goes on to report properly.
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "policy/options.hpp"

namespace devs {
namespace {

const Strings& preset_keys() {
    static const Strings keys{"preset.description", "preset.commands", "preset.learn", "mirrors.ask",
                              "mirrors.variables",  "mirrors.files",   "mirrors.keys", "mirrors.allow"};
    return keys;
}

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

// toml++ counts columns in characters, from 1, after the byte-order mark.
std::size_t offset_of(std::string_view text, toml::source_position position) {
    std::size_t at = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
    for (auto line = position.line; line > 1; --line) at = text.find('\n', at) + 1;
    for (auto column = position.column; column > 1 && at < text.size(); --column) {
        for (++at; at < text.size() && (text[at] & 0xc0) == 0x80;) ++at;
    }
    return at;
}

const toml::node* member(const toml::node* table, std::string_view name) {
    if (table == nullptr || !table->is_table()) return nullptr;
    for (const auto& [key, node] : *table->as_table()) {
        if (normal_key(key) == name) return &node;
    }
    return nullptr;
}

void prune(toml::table& table, const std::string& prefix, const Strings& globs) {
    for (auto entry = table.begin(); entry != table.end();) {
        const auto path = cat(prefix, entry->first.str());
        bool keep = std::ranges::any_of(globs, [&](const auto& glob) { return matches_glob(glob, path); });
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

template <typename Value>
Value exactly(const toml::node& node, std::string_view key, std::string_view form) {
    const auto value = node.value_exact<Value>();
    if (!value) fail('"', key, "\" takes ", form);
    return *value;
}

Strings strings_of(const toml::node& node, std::string_view key) {
    constexpr std::string_view form = R"(a list of texts, such as ["a", "b"])";
    if (!node.is_array()) fail('"', key, "\" takes ", form, key == "command" ? ", never a shell string" : "");
    Strings strings;
    for (const auto& item : *node.as_array()) strings.push_back(exactly<std::string>(item, key, form));
    return strings;
}

const toml::table& table_of(const toml::node& node, const Strings& keys) {
    if (!node.is_table()) fail("expected a table; the keys are ", join(keys, ", "));
    for (const auto& [key, value] : *node.as_table()) {
        if (std::ranges::count(keys, normal_key(key)) != 0) continue;
        const auto hint = suggestion(normal_key(key), keys);
        fail("unknown key ", in_quotes(key.str()), hint.empty() ? "; the keys are " + join(keys, ", ") : hint);
    }
    return *node.as_table();
}

template <typename Value>
std::optional<Value> field(const toml::table& table, std::string_view key, std::string_view form = "text in quotes") {
    const auto* node = member(&table, key);
    return node == nullptr ? std::nullopt : std::optional(exactly<Value>(*node, key, form));
}

std::optional<Strings> list_field(const toml::table& table, std::string_view key) {
    const auto* node = member(&table, key);
    return node == nullptr ? std::nullopt : std::optional(strings_of(*node, key));
}

ToolParameter read_parameter(std::string_view name, const toml::node& node) {
    const auto& table = table_of(node, {"type", "description", "required", "minimum", "maximum", "choices"});
    const Strings types{"string", "integer", "number", "boolean"};  // In the order of ToolParameter::Type.
    const auto type = std::ranges::find(types, to_lower(field<std::string>(table, "type").value_or("string")));
    if (type == types.end()) fail("the type of ", in_quotes(name), " must be one of ", join(types, ", "));
    return {.name = cat(name),
            .type = static_cast<ToolParameter::Type>(type - types.begin()),
            .description = field<std::string>(table, "description").value_or(""),
            .required = field<bool>(table, "required", "true or false").value_or(true),
            .minimum = field<std::int64_t>(table, "minimum", "a whole number"),
            .maximum = field<std::int64_t>(table, "maximum", "a whole number"),
            .choices = list_field(table, "choices").value_or(Strings())};
}

}  // namespace

Strings read_argument_vector(std::string_view text) {
    return strings_of(parse_toml(cat("value = ", text), "the command").at("value"), "command");
}

ToolEntry read_tool_entry(std::string_view text) {
    const auto root = parse_toml(cat("value = ", text), "the tool");
    const auto& table = table_of(root.at("value"), {"name", "description", "command", "parameters", "roles", "phases"});
    ToolEntry tool{.name = field<std::string>(table, "name").value_or(""),
                   .description = field<std::string>(table, "description").value_or(""),
                   .command = list_field(table, "command").value_or(Strings()),
                   .roles = list_field(table, "roles"),
                   .phases = list_field(table, "phases")};
    if (const auto* parameters = member(&table, "parameters")) {
        if (!parameters->is_table()) fail(R"("parameters" takes a table, such as { path = { type = "string" } })");
        for (const auto& [name, node] : *parameters->as_table()) tool.parameters.push_back(read_parameter(name, node));
    }
    return tool;
}

PolicyFile parse_policy_file(std::string_view text, const std::shared_ptr<const Source>& source) {
    return Reader(source).read(parse_toml(text, source->name));
}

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

std::string keep_toml_keys(std::string_view text, const Strings& globs) {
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
