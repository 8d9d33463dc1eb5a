#include "session/load.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/user.hpp"
#include "policy/options.hpp"
#include "policy/presets.hpp"
#include "policy/trust.hpp"
#include "session/ask_client.hpp"
#include "view/user_file.hpp"

namespace devs {
namespace {

using SourceKind = Source::Kind;

void append(Settings& settings, Settings more) {
    std::ranges::move(more, std::back_inserter(settings));
}

Settings parse(std::string_view text, SourceKind kind, const Path& file, const Path& base) {
    const auto shown = is_within(file, base) && kind == SourceKind::project_file ? file.filename() : file;
    return parse_policy_file(text, std::make_shared<const Source>(kind, shown, base)).settings;
}

Paths user_files(const Invocation& invocation) {
    Paths files{config_folder() / "config.toml"};
    if (!invocation.session_name.empty()) {
        files.push_back(config_folder() / "sessions" / (invocation.session_name + ".toml"));
    }
    std::erase_if(files, [](const Path& file) {
        // One that we may not look at is not thereby absent.
        return !status_of(file) && (errno == ENOENT || errno == ENOTDIR);
    });
    return files;
}

Settings read_project_file(const Invocation& invocation, Loaded& loaded) {
    const auto& project = loaded.project;
    if (project.root.empty()) return {};
    if (project.folder != project.root && status_of(project.folder / "devs-sandbox.toml")) {
        loaded.notices.push_back(
            cat("./devs-sandbox.toml is not used: the project is ", project.root, "; --policy FILE names one"));
    }
    const auto file = project.policy_file();
    if (!status_of(file)) {
        if (was_removed_in_a_sandbox(file) && !invocation.only_looking) {
            fail(file, " was removed during a run; restore it, or accept that with `devs-sandbox policy trust`");
        }
        return {};
    }
    loaded.project_file = read_if_present(file);
    if (!loaded.project_file) fail("cannot read ", file, "; make it a readable file, or remove it");
    if (!is_trusted(file, *loaded.project_file)) {
        const auto problem =
            cat(file, " is new or has changed, and is not trusted yet; read it, then run `devs-sandbox policy trust`");
        // A mistake in it is the more useful thing to hear of first.
        parse(*loaded.project_file, SourceKind::project_file, file, project.root);
        if (!invocation.only_looking) fail(problem);
        loaded.notices.push_back(problem);
    }
    auto settings = parse(*loaded.project_file, SourceKind::project_file, file, project.root);
    for (const auto& setting : settings) {
        if (setting.option->name == "project") {
            fail(setting.origin(), ": a project's own file cannot choose the project");
        }
    }
    return settings;
}

Settings mirror_rules(Loaded& loaded, const Preset& preset, const Strings& command) {
    const auto& project = loaded.project.root;
    const auto ask = [&](const Strings& words) { return ask_client(words, project); };
    const auto read = [&](const Path& path) {
        auto file = read_user_file(path, project);
        if (!file.is_the_projects) return std::move(file.text);
        loaded.notices.push_back(cat(path, " leads into the project, so its registries need --allow HOST"));
        return std::string();
    };
    return preset.rules_for(preset.mirrors(command, ask, read));
}

// A preset gives defaults: what the user set stands.
void add_preset(Loaded& loaded, const Preset& preset, const Strings& command) {
    auto& config = loaded.config;
    auto own_variables = std::exchange(config.env, {});
    const bool is_fresh = config.files.fresh_home;
    for (const auto& setting : preset.settings()) {
        const bool is_set = setting.option->shape != Option::Shape::list &&
                            std::ranges::count(config.settings, setting.option, &Setting::option) != 0;
        if (!is_set) config.add(setting);
    }
    config.files.fresh_home = config.files.fresh_home || is_fresh;
    std::ranges::move(own_variables, std::back_inserter(config.env));
    if (config.offline) return;
    const auto rules = mirror_rules(loaded, preset, command);
    for (const auto& setting : rules) config.add(setting);
    if (rules.empty() && preset.asks_a_client()) {
        loaded.notices.push_back(
            cat("preset ", preset.name(), ": no client on PATH named its registry; use --allow HOST"));
    }
}

// Their rules open nothing that learning does not, but show which requests each would have let through.
void add_presets_for_learning(Loaded& loaded, const Strings& command) {
    auto& config = loaded.config;
    for (const auto& name : Preset::names()) {
        const auto preset = Preset::load(name);
        if (!preset.is_for_learning() || std::ranges::count(config.presets, name) != 0) continue;
        auto settings = preset.settings();
        append(settings, mirror_rules(loaded, preset, command));
        for (const auto& setting : settings) {
            if (setting.option->name == "allow") config.add(setting);
        }
    }
}

void add_presets(const Invocation& invocation, Loaded& loaded) {
    auto& config = loaded.config;
    if (config.allow.empty() && config.presets.empty() && !config.offline) {
        if (const auto preset = Preset::for_command(invocation.command)) {
            config.presets.push_back(preset->name());
            loaded.notices.push_back(
                cat("using the ", preset->name(), " preset; --allow, --preset or --offline replaces it"));
        }
    }
    // By index, since a preset may name others.
    for (std::size_t at = 0; at < config.presets.size(); ++at) {
        add_preset(loaded, Preset::load(config.presets[at]), invocation.command);
    }
    if (invocation.learning && !config.offline) add_presets_for_learning(loaded, invocation.command);
}

}  // namespace

void check_preset_names(const Config& config) {
    for (const auto& setting : config.settings) {
        if (setting.option->name != "preset") continue;
        try {
            const auto names = to_lower(setting.value);
            for (const auto name : split(names, ",")) Preset::file_of(std::string(name));
        } catch (const Error& error) {
            fail(setting.origin(), ": ", error.what());
        }
    }
}

Project find_project(const Settings& settings) {
    const auto chosen =
        std::ranges::find(settings.rbegin(), settings.rend(), &option_named("project"), &Setting::option);
    return chosen == settings.rend() ? Project::find() : Project::at(expand_path(chosen->value, chosen->source->base));
}

Loaded load(const Invocation& invocation) {
    Loaded loaded;
    auto& config = loaded.config;
    config.files_read = user_files(invocation);
    // Relative paths in the user's files are the project's, which those very files may choose.
    const auto user_source = [](const Path& file) {
        return std::make_shared<Source>(SourceKind::user_file, file, home_folder());
    };
    std::vector<std::shared_ptr<Source>> user_sources;
    Settings settings;
    for (const auto& file : config.files_read) {
        append(settings, parse_policy_file(read_file(file), user_sources.emplace_back(user_source(file))).settings);
    }
    if (const auto& file = invocation.policy) {
        append(settings, parse(read_file(*file), SourceKind::project_file, *file, file->parent_path()));
        config.files_read.push_back(*file);
    }
    Settings choices;
    for (const auto* from : {&std::as_const(settings), &invocation.options}) {
        std::ranges::copy_if(*from, std::back_inserter(choices),
                             [](const Setting& each) { return each.option->name == "project"; });
    }
    loaded.project = find_project(choices);
    config.project = loaded.project.root;
    for (const auto& source : user_sources) {
        if (!loaded.project.root.empty()) source->base = loaded.project.root;
    }
    if (!invocation.policy) append(settings, read_project_file(invocation, loaded));
    append(settings, invocation.options);

    config.settings.reserve(settings.size());
    for (const auto& setting : settings) config.add(setting);
    check_preset_names(config);
    add_presets(invocation, loaded);
    return loaded;
}

}  // namespace devs
