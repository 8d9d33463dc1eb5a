#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace devs {

namespace fs = std::filesystem;
using Path = fs::path;
using Paths = std::vector<Path>;

constexpr std::size_t max_file_size = 16'000'000;

// Throws on failure; O_CLOEXEC is implied.
Fd open_file(const Path& path, int flags, mode_t mode = 0600);

// Throws where the file cannot be read or is over `max_file_size`.
std::string read_file(const Path& path);
std::string read_all(int fd, const Path& name);

// Nothing unless `path` is a regular file that the caller may read. Never waits on a FIFO.
std::optional<std::string> read_if_present(const Path& path);

void write_all(int fd, std::string_view bytes, const Path& name);

// For files that exist already, as under /proc and /sys.
void write_file(const Path& path, std::string_view bytes);

// Readers see the old content or the new, never a part.
void replace_file(const Path& path, std::string_view bytes, mode_t mode = 0600);

// With its parents; new folders are the owner's alone.
void make_folders(const Path& path);

// Also where the owner took away their own write permission, as Go's module cache does.
void remove_tree(const Path& path);

// Of the entry itself, not of what a symlink points to.
std::optional<struct stat> status_of(const Path& path);
bool is_folder(const Path& path);

// Whether some process holds an flock on it.
bool is_locked(const Path& path);

// Nothing where the folder cannot be read.
Strings names_in(const Path& folder);

// Whether `path` is `folder` or below it, by spelling alone.
bool is_within(const Path& path, const Path& folder);

// Absolute, without `.`, `..` or a trailing slash.
Path tidy(const Path& path, const Path& base);

}  // namespace devs
