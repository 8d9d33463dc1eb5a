#include "policy/presets.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/user.hpp"
#include "policy/options.hpp"

namespace devs {
namespace {

std::map<std::string, Path> preset_files() {
    std::map<std::string, Path> files;
    for (const auto& folder : {config_folder() / "presets", program_folder() / "presets"}) {
        for (const auto& name : names_in(folder)) {
            if (name.ends_with(".toml")) files.emplace(to_lower(Path(name).stem().native()), folder / name);
        }
    }
    return files;
}

std::string program_of(const Strings& command) {
    return command.empty() ? "" : Path(command.front()).filename().native();
}

// Most commands have no preset, and parsing every file to learn that would slow each of them.
bool may_name(std::string_view text, const std::string& program) {
    return std::ranges::any_of(Strings{program.substr(0, 2), cat(program[0], '*'), "*"}, [&](const auto& start) {
        return contains(text, '"' + start) || contains(text, '\'' + start);
    });
}

void add_urls(std::string_view text, Strings& urls) {
    for (auto word : split(text, " \t\n\"'<>,|")) {
        const auto start = std::min(word.find("http://"), word.find("https://"));
        if (start == std::string_view::npos) continue;
        auto url = without_credentials(word.substr(start));
        if (std::ranges::count(urls, url) == 0) urls.push_back(std::move(url));
    }
}

// Works for INI, TOML, YAML, XML and apt's two formats alike: a key, then URLs on its line or indented below.
void add_urls_under_keys(std::string_view text, const Strings& keys, Strings& urls) {
    std::optional<std::size_t> key_indent;
    while (!text.empty()) {
        const auto raw = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), raw.size() + 1));
        const auto line = trim(raw.substr(0, raw.find(" #")));
        if (line.empty() || line[0] == '#' || line[0] == ';') continue;
        const auto indent = raw.find_first_not_of(" \t");
        const auto word_size = line[0] == '<' ? line.find('>') + 1 : line.find_first_of(" \t=");
        const auto word = replace_all(replace_all(to_lower(line.substr(0, word_size)), "\"", ""), "'", "");
        const auto matches = [&](const std::string& key) {
            return matches_glob(to_lower(key), word) || matches_glob(to_lower(key) + ':', word);
        };
        if (std::ranges::any_of(keys, matches)) {
            key_indent = indent;
        } else if (key_indent && indent <= *key_indent && !line.starts_with("- ")) {
            key_indent.reset();
        }
        if (key_indent) add_urls(line, urls);
    }
}

Paths files_matching(const std::string& pattern) {
    const auto path = expand_path(pattern, "/");
    if (!contains(pattern, "*")) return {path};
    Paths files;
    for (const auto& name : names_in(path.parent_path())) {
        if (matches_glob(path.filename().native(), name)) files.push_back(path.parent_path() / name);
    }
    return files;
}

}  // namespace

Preset::Preset(std::string name, std::string_view text)
    : name_(std::move(name)),
      text_(text),
      source_(std::make_shared<const Source>(Source::Kind::preset, "preset " + name_, home_folder())),
      file_(parse_policy_file(text, source_)) {}

Strings Preset::names() {
    Strings names;
    for (const auto& [name, file] : preset_files()) names.push_back(name);
    return names;
}

Path Preset::file_of(const std::string& name) {
    const auto files = preset_files();
    if (const auto found = files.find(name); found != files.end()) return found->second;
    auto hint = suggestion(name, names());
    if (const auto preset = for_command({name})) hint = cat("; did you mean \"", preset->name(), "\"?");
    fail("unknown preset ", in_quotes(name), hint.empty() ? "; the presets are " + join(names(), ", ") : hint);
}

std::optional<Preset> Preset::for_command(const Strings& command) {
    const auto program = program_of(command);
    if (program.empty()) return std::nullopt;
    for (const auto& [name, file] : preset_files()) {
        const auto text = read_file(file);
        if (!may_name(text, program)) continue;
        if (Preset preset(name, text); preset.is_chosen_by(command)) return preset;
    }
    return std::nullopt;
}

Strings Preset::values(const std::string& key) const {
    const auto found = file_.preset_keys.find(key);
    return found == file_.preset_keys.end() ? Strings() : found->second;
}

bool Preset::is_chosen_by(const Strings& command) const {
    return std::ranges::any_of(commands(), [&](const std::string& pattern) {
        const auto words = split(pattern, " ");
        if (words.empty() || words.size() > command.size()) return false;
        return matches_glob(words[0], program_of(command)) &&
               std::equal(words.begin() + 1, words.end(), command.begin() + 1, matches_glob);
    });
}

Strings Preset::mirrors(const Strings& command, const AskClient& ask, const ReadSettings& read) const {
    Strings urls;
    bool asked = false;
    for (const auto& question : values("mirrors.ask")) {
        const auto pieces = split(question, " ");
        const Strings words(pieces.begin(), pieces.end());
        if (words.empty() || (asked && words[0] != program_of(command)) || !find_on_path(words[0])) continue;
        // The answer is the last line; notices about updates come before it.
        const auto answer = ask(words);
        if (const auto printed = lines(answer); !printed.empty()) add_urls(printed.back(), urls);
        asked = !urls.empty();
    }
    for (const auto& name : values("mirrors.variables")) add_urls(variable(name).value_or(""), urls);
    for (const auto& pattern : values("mirrors.files")) {
        for (const auto& file : files_matching(pattern)) {
            add_urls_under_keys(read(file), values("mirrors.keys"), urls);
        }
    }
    return urls;
}

Settings Preset::rules_for(const Strings& mirrors) const {
    Settings rules;
    std::set<std::string> seen;
    for (const auto& mirror : mirrors) {
        const Url url(mirror);
        const auto target = parse_target(url.authority, url.scheme_port().value_or(0));
        if (!target) continue;  // A variable that was not expanded, say.
        const auto path = url.path.substr(0, url.path.find_last_not_of('/') + 1);
        for (const auto& place : target->spelled_as_addresses()) {
            const auto host = cat(url.scheme, "://", place.text());
            for (const auto& pattern : values("mirrors.allow")) {
                auto rule = replace_all(replace_all(pattern, "{url}", cat(host, path)), "{host}", host);
                if (seen.insert(rule).second) rules.push_back({&option_named("allow"), std::move(rule), source_});
            }
        }
    }
    return rules;
}

}  // namespace devs
