#include "base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace devs {

Fd open_file(const Path& path, int flags, mode_t mode) {
    return Fd(check(::open(path.c_str(), flags | O_CLOEXEC, mode), "open ", path));
}

std::string read_file(const Path& path) {
    return read_all(open_file(path, O_RDONLY).get(), path);
}

std::string read_all(int fd, const Path& name) {
    std::string content;
    std::array<char, 16384> block;
    while (const auto size = check(::read(fd, block.data(), block.size()), "read ", name)) {
        if (struct stat status{}; content.size() == block.size() && ::fstat(fd, &status) == 0) {
            content.reserve(std::min<std::size_t>(status.st_size, max_file_size));
        }
        content.append(block.data(), size);
        if (content.size() > max_file_size) fail(name, " is over 16 MB, the most that is read; make it smaller");
    }
    return content;
}

std::optional<std::string> read_if_present(const Path& path) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return read_all(file.get(), path);
}

void write_all(int fd, std::string_view bytes, const Path& name) {
    while (!bytes.empty()) bytes.remove_prefix(check(::write(fd, bytes.data(), bytes.size()), "write ", name));
}

void write_file(const Path& path, std::string_view bytes) {
    write_all(open_file(path, O_WRONLY).get(), bytes, path);
}

void replace_file(const Path& path, std::string_view bytes, mode_t mode) {
    make_folders(path.parent_path());
    auto draft = cat(path, ".XXXXXX");
    const Fd file(check(::mkostemp(draft.data(), O_CLOEXEC), "write ", path));
    try {
        write_all(file.get(), bytes, path);
        check(::fchmod(file.get(), mode), "write ", path);
        check(::rename(draft.c_str(), path.c_str()), "replace ", path);
    } catch (const Error&) {
        ::unlink(draft.c_str());
        throw;
    }
}

void make_folders(const Path& path) {
    if (::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return;
    if (errno != ENOENT || !path.has_relative_path()) fail_with(errno, "create ", path);
    make_folders(path.parent_path());
    if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) fail_with(errno, "create ", path);
}

void remove_tree(const Path& path) {
    std::error_code error;
    fs::remove_all(path, error);
    if (!error) return;
    for (Paths pending{path}; !pending.empty();) {
        const auto folder = std::move(pending.back());
        pending.pop_back();
        const auto status = status_of(folder);
        if (!status || !S_ISDIR(status->st_mode)) continue;
        fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add | fs::perm_options::nofollow, error);
        for (const auto& name : names_in(folder)) pending.push_back(folder / name);
    }
    fs::remove_all(path, error);
    if (error) fail_with(error.value(), "delete ", path);
}

std::optional<struct stat> status_of(const Path& path) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
    return status;
}

bool is_folder(const Path& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored);
}

bool is_locked(const Path& path) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    return file && ::flock(file.get(), LOCK_EX | LOCK_NB) != 0;
}

Strings names_in(const Path& folder) {
    Strings names;
    const Owned<DIR, ::closedir> listing(::opendir(folder.c_str()));
    while (const auto* entry = listing ? ::readdir(listing.get()) : nullptr) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    std::ranges::sort(names);
    return names;
}

bool is_within(const Path& path, const Path& folder) {
    const auto& inner = path.native();
    const auto& outer = folder.native();
    return !outer.empty() && inner.starts_with(outer) &&
           (inner.size() == outer.size() || outer.back() == '/' || inner[outer.size()] == '/');
}

Path tidy(const Path& path, const Path& base) {
    auto whole = (base / path).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

}  // namespace devs
