#include "view/view.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <deque>

#include "base/error.hpp"

namespace devs {

using Kind = Mount::Kind;

bool View::is_writable_area(const Path& real) const {
    return std::ranges::any_of(writable_, [&](const Path& folder) { return is_within(real, folder); });
}

View::Traced View::trace(const Path& path) const {
    constexpr std::size_t max_links = 40;
    Traced traced{"/"};
    std::optional<Path> suspect;
    for (std::deque<Path> steps(path.begin(), path.end()); !steps.empty();) {
        const auto step = std::move(steps.front());
        steps.pop_front();
        if (step.empty() || step == ".") continue;
        traced.real = step == ".." ? traced.real.parent_path() : traced.real / step;
        if (!traced.exists || !traced.real.has_relative_path()) continue;
        std::array<char, PATH_MAX> text;
        const auto size = ::readlink(traced.real.c_str(), text.data(), text.size());
        traced.exists = size < 0 ? errno == EINVAL : traced.links.size() < max_links;
        if (size < 0 || !traced.exists) continue;

        const Path link(std::string_view(text.data(), size));
        if (!suspect && is_writable_area(traced.real.parent_path())) suspect = traced.real;
        traced.links.emplace_back(traced.real, link);
        traced.real = traced.real.parent_path();
        steps.insert(steps.begin(), link.begin(), link.end());
    }
    // Within the project it could still lead to `.git`.
    if (!is_writable_area(traced.real) || contains(traced.real.native() + '/', "/.git/")) traced.planted = suspect;
    return traced;
}

const Mounts::value_type* View::holder(const Path& real) const {
    const auto found = mounts_.find(real);
    return found != mounts_.end() ? &*found : mount_above(mounts_, real);
}

bool View::shows(const Path& real) const {
    const auto* held = holder(real);
    return held != nullptr && held->second.shows_host();
}

void View::add_links(const Traced& traced) {
    for (const auto& [link, text] : traced.links) {
        if (!shows(link)) mounts_.try_emplace(link, Mount{Kind::symlink, text});
    }
}

void View::put_named(const Path& real, Mount mount) {
    named_.push_back(real);
    put(real, std::move(mount));
}

Path View::show(const Path& path, Kind kind, std::string_view option) {
    const auto traced = trace(path);
    if (traced.planted) {
        fail(option, ' ', path, ": ", *traced.planted, " is a symlink to ", traced.real,
             ", and a sandboxed command could have made it; name the real path if that is what you mean");
    }
    if (!traced.exists) fail(option, ' ', path, ": no such file or folder; create it first, or correct the path");
    if (traced.real == "/" || is_within(traced.real, "/proc") || is_within(generated_folder, traced.real) ||
        (traced.real == "/dev")) {
        fail(option, ' ', path, ": the sandbox has its own ", traced.real, "; name something inside it");
    }
    add_links(traced);
    put_named(traced.real, {kind, traced.real});
    return traced.real;
}

std::optional<Path> View::offer(const Path& path) {
    if (!path.is_absolute()) return std::nullopt;
    const auto traced = trace(path);
    const auto hides_it = [&](const Path& hidden) { return is_within(traced.real, hidden); };
    if (!traced.exists || traced.planted || std::ranges::any_of(hidden_, hides_it)) return std::nullopt;
    add_links(traced);
    if (!shows(traced.real)) {
        mounts_.try_emplace(traced.real, Mount{.kind = Kind::read_only, .source = traced.real, .optional = true});
    }
    return traced.real;
}

// Else a command could rename the folder, and the next run would look for the file in the wrong place.
void View::pin_folders_above(const Path& real) {
    const auto* above = mount_above(mounts_, real);
    if (above == nullptr || above->second.kind != Kind::writable) return;
    for (auto folder = real.parent_path(); folder != above->first; folder = folder.parent_path()) {
        mounts_[folder] = {.kind = Kind::writable, .source = folder, .optional = true};
    }
}

void View::hide(const Path& path, bool pin_folders) {
    const auto traced = trace(path);
    const auto& real = traced.real;
    hidden_.push_back(real);
    if (!shows(real) || (traced.planted && !pin_folders)) return;
    if (pin_folders) pin_folders_above(real);
    // What the user named below it stays; what we mounted there ourselves would show through.
    for (auto below = mounts_.upper_bound(real); below != mounts_.end() && is_within(below->first, real);) {
        const auto keeps = [&](const Path& named) { return !is_within(real, named) && is_within(below->first, named); };
        below = std::ranges::any_of(named_, keeps) ? std::next(below) : mounts_.erase(below);
    }
    mounts_[real] = {
        .kind = is_folder(real) ? Kind::frame : Kind::file, .name = "blank", .optional = true, .keep = true};
}

void View::guard(const Path& real) {
    const auto* held = holder(real);
    const auto status = status_of(real);
    if (held == nullptr || held->second.kind != Kind::writable || !status) return;
    // A mount on the symlink itself keeps it from being replaced.
    const bool is_link = S_ISLNK(status->st_mode);
    mounts_[real] = {
        .kind = Kind::read_only, .source = is_link ? "" : real, .optional = true, .keep = S_ISREG(status->st_mode)};
}

void View::guard_with_its_path(const Path& path) {
    auto traced = trace(path);
    traced.links.emplace_back(traced.real, "");
    for (const auto& [step, text] : traced.links) {
        pin_folders_above(step);
        guard(step);
    }
}

void View::replace(const Path& real, std::string content, std::string name) {
    if (name.empty()) name = cat(real.filename(), '.', ++replaced_);
    mounts_[real] = {
        .kind = Kind::file, .content = std::move(content), .name = std::move(name), .optional = true, .keep = true};
}

}  // namespace devs
