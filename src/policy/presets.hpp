#pragma once

#include <functional>

#include "policy/policy_file.hpp"

namespace devs {

// Runs a client's command in an offline sandbox and returns what it printed.
using AskClient = std::function<std::string(const Strings& command)>;
// The text of a settings file; empty unless it is the user's own word.
using ReadSettings = std::function<std::string(const Path& file)>;

// A data file that says what an ecosystem or an agent needs. The user's own, in the config folder, come first.
class Preset {
public:
    static Strings names();
    static Path file_of(const std::string& name);  // Throws with a suggestion.
    static Preset load(const std::string& name) { return {name, read_file(file_of(name))}; }
    static std::optional<Preset> for_command(const Strings& command);

    const std::string& name() const { return name_; }
    const std::string& text() const { return text_; }
    std::string description() const { return join(values("preset.description"), " "); }
    Strings commands() const { return values("preset.commands"); }
    bool is_for_learning() const { return values("preset.learn") != Strings{"false"}; }
    bool asks_a_client() const { return !values("mirrors.ask").empty(); }
    const Settings& settings() const { return file_.settings; }

    // The registries that the user's own configuration names, as URLs.
    Strings mirrors(const Strings& command, const AskClient& ask, const ReadSettings& read) const;
    Settings rules_for(const Strings& mirrors) const;

private:
    Preset(std::string name, std::string_view text);
    Strings values(const std::string& key) const;
    bool is_chosen_by(const Strings& command) const;

    std::string name_;
    std::string text_;
    std::shared_ptr<const Source> source_;
    PolicyFile file_;
};

}  // namespace devs
