#include "view/git.hpp"

#include <algorithm>
#include <array>

#include "base/user.hpp"
#include "policy/host.hpp"

namespace devs {
namespace {

struct Entry {
    std::string section;  // In lower case, without the subsection.
    std::string subsection;
    std::string name;  // "section.key"; empty for a header or a comment.
    std::string_view text;

    std::string value() const {
        auto rest = trim(text.substr(std::min(text.find('='), text.size() - 1) + 1));
        if (rest.starts_with('"')) return std::string(rest.substr(1, rest.find('"', 1) - 1));
        return std::string(trim(rest.substr(0, rest.find_first_of("#;"))));
    }
};

// Cuts the whole text into pieces, so that the pieces together are the text.
std::vector<Entry> entries_of(std::string_view text) {
    std::vector<Entry> entries;
    Entry current;
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    while (!text.empty()) {
        auto end = text.find('\n');
        while (end != std::string_view::npos &&
               (text.substr(0, end).ends_with('\\') || text.substr(0, end).ends_with("\\\r"))) {
            end = text.find('\n', end + 1);
        }
        current.text = text.substr(0, std::min(end, text.size() - 1) + 1);
        current.name.clear();
        const auto line = trim(current.text);
        if (line.starts_with('[')) {
            const auto quote = line.find('"');
            const auto close = line.find(']', quote < line.find(']') ? line.find('"', quote + 1) : 0);
            const auto header = line.substr(1, close - 1);
            current.section = to_lower(header.substr(0, header.find_first_of(" \t.")));
            current.subsection = quote < close ? header.substr(quote, header.rfind('"') - quote) : "";
            // A key may follow on the header's line.
            if (close < line.size() - 1) current.text = text.substr(0, line.data() - text.data() + close + 1);
        } else if (!line.empty() && line[0] != '#' && line[0] != ';') {
            current.name = cat(current.section, '.', to_lower(line.substr(0, line.find_first_of(" \t="))));
        }
        entries.push_back(current);
        text.remove_prefix(current.text.size());
    }
    return entries;
}

bool holds_no_credential(const std::string& name) {
    return !name.starts_with("credential.") &&
           std::ranges::none_of(std::array{"extraheader", "pass", "token", "secret", "apikey", "askpass"},
                                [&](const char* word) { return contains(name.substr(name.find('.')), word); });
}

void guard_config(View& view, const Path& file) {
    const auto status = status_of(file);
    const auto text = status && S_ISREG(status->st_mode) ? read_if_present(file) : std::nullopt;
    if (auto clean = filter_git_config(text.value_or(""), holds_no_credential); text && clean != *text) {
        view.replace(file, std::move(clean));
    } else {
        view.guard(file);
    }
}

void guard_git_folder(View& view, const Path& folder, int depth = 0) {
    if (status_of(folder / "HEAD")) {
        for (const char* name : {"config", "config.worktree"}) guard_config(view, folder / name);
        for (const char* name : {"hooks", "commondir"}) view.guard(folder / name);
        if (status_of(folder / "credentials")) view.hide(folder / "credentials", false);
        for (const char* name : {"modules", "worktrees"}) guard_git_folder(view, folder / name, depth + 1);
    } else if (depth > 0 && depth < 32) {  // A submodule's name may have slashes.
        for (const auto& name : names_in(folder)) {
            const auto status = status_of(folder / name);
            if (status && S_ISDIR(status->st_mode)) guard_git_folder(view, folder / name, depth + 1);
        }
    }
}

Path path_in(const View& view, const Path& file, std::string_view prefix) {
    const auto text = read_if_present(file).value_or("");
    if (!text.starts_with(prefix) || trim(text).size() <= prefix.size()) return {};
    return view.trace(file.parent_path() / trim(std::string_view(text).substr(prefix.size()))).real;
}

// A command could have written the `.git` file, so a folder outside the project must point back to it.
Path repository_behind(const View& view, const Path& dot_git) {
    auto folder = path_in(view, dot_git, "gitdir:");
    if (folder.empty() || !status_of(folder / "HEAD")) return {};
    if (view.is_writable_area(folder)) return is_within(dot_git, folder) ? Path() : folder;
    if (path_in(view, folder / "gitdir", "") == dot_git) {
        const auto common = path_in(view, folder / "commondir", "");
        return common == folder.parent_path().parent_path() ? common : Path();
    }
    const auto tree = git_config_value(read_if_present(folder / "config").value_or(""), "core.worktree");
    return tree && view.trace(folder / *tree).real == dot_git.parent_path() ? folder : Path();
}

}  // namespace

std::string filter_git_config(std::string_view text, bool (*keep)(const std::string&)) {
    std::string kept;
    for (const auto& entry : entries_of(text)) {
        // Comments go too: people keep old tokens in them. A proxy's password may stand without a scheme.
        const auto line = trim(entry.text);
        const bool is_comment = line.starts_with('#') || line.starts_with(';');
        const bool is_proxy = entry.name.ends_with(".proxy") && contains(line, "@");
        if (entry.name.empty() ? !is_comment : keep(entry.name) && !is_proxy) {
            kept += without_credentials(entry.text);
        } else if (!kept.empty() && !kept.ends_with('\n')) {
            kept += '\n';
        }
    }
    return kept;
}

std::optional<std::string> git_config_value(std::string_view text, std::string_view name) {
    std::optional<std::string> value;
    for (const auto& entry : entries_of(text)) {
        if (entry.name == name) value = entry.value();
    }
    return value;
}

Paths git_config_includes(std::string_view text, const Path& file, const Path& project) {
    Paths files;
    for (const auto& entry : entries_of(text)) {
        bool applies = entry.name == "include.path";
        if (entry.name == "includeif.path" && entry.subsection.starts_with("gitdir")) {
            auto pattern = entry.subsection.substr(entry.subsection.find(':') + 1);
            if (pattern.starts_with("~/")) pattern = cat(home_folder(), pattern.substr(1));
            pattern = cat(pattern.starts_with('/') ? "" : "*/", pattern, pattern.ends_with('/') ? "*" : "");
            applies = matches_glob(pattern, (project / ".git").native());
        }
        if (applies) files.push_back(expand_path(entry.value(), file.parent_path()));
    }
    return files;
}

void add_repository(View& view, const Path& dot_git, bool writable) {
    const auto status = status_of(dot_git);
    if (!status || !view.shows(dot_git)) return;
    auto folder = dot_git;
    if (!S_ISDIR(status->st_mode)) {
        view.guard(dot_git);
        folder = S_ISLNK(status->st_mode) ? view.trace(dot_git).real : repository_behind(view, dot_git);
        // Where a symlink leads out of the project, nothing is mounted through it.
        if (S_ISLNK(status->st_mode) && (!view.shows(folder) || is_within(dot_git, folder))) return;
        if (folder.empty() || !is_folder(folder)) return;
    }
    // Being a mount point also keeps a writable `.git` from being swapped for another.
    const auto* holder = view.holder(folder);
    const bool is_named = holder != nullptr && holder->first == folder;
    if (!is_named) view.put(folder, {writable ? Mount::Kind::writable : Mount::Kind::read_only, folder});
    guard_git_folder(view, folder);
}

}  // namespace devs
