#include "view/survey.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <thread>

#include "base/bytes.hpp"
#include "base/cores.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/user.hpp"

namespace devs {
namespace {

constexpr std::size_t worth_caching = 32;
constexpr std::size_t worth_a_thread = 200;
constexpr std::size_t batch = 64;

Path cache_file(const Path& root) {
    return state_folder() / "cache" / cat("folders-", sha256_hex(root.native()).substr(0, 32));
}

// Installed packages: tens of thousands of folders, rewritten by every install.
bool is_passed_over(std::string_view name) {
    return name == "." || name == ".." || name == "node_modules" || name == "site-packages";
}

// 0 for anything but a folder.
std::uint64_t stamp_of(int top, const std::string& path, timespec* changed = nullptr) {
    struct stat status{};
    const auto name = path.empty() ? "." : path.substr(0, path.size() - 1);
    if (::fstatat(top, name.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) != 0) return 0;
    if (changed != nullptr) *changed = status.st_ctim;
    const std::uint64_t time = status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
    return S_ISDIR(status.st_mode) ? (time ^ (status.st_ino << 40U)) | 1U : 0;
}

// A change within the same tick of the file system's clock would leave the same time.
bool is_settled(const timespec& changed) {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    const auto age_ms = (now.tv_sec - changed.tv_sec) * 1000 + (now.tv_nsec - changed.tv_nsec) / 1'000'000;
    return age_ms > (changed.tv_nsec == 0 ? 2000 : 50);
}

}  // namespace

Survey::Survey(Path root) : root_(std::move(root)) {
    if (root_.empty()) return;
    load();
    refresh();
}

void Survey::load() {
    const auto bytes = read_if_present(cache_file(root_)).value_or("");
    folders_.reserve(bytes.size() / 16);
    ByteReader reader(bytes);
    while (!reader.rest().empty()) {
        Folder folder{std::string(reader.counted(2))};
        folder.stamp = std::uint64_t{reader.number(4)} << 32U;
        folder.stamp |= reader.number(4);
        const auto flags = reader.number(1);
        folder.has_git = (flags & 1U) != 0;
        folder.has_sockets = (flags & 2U) != 0;
        folders_.push_back(std::move(folder));
    }
    if (!reader.ok() || folders_.empty()) folders_ = {Folder()};
}

void Survey::save() const {
    std::string bytes;
    for (const auto& folder : folders_) {
        put_counted(bytes, folder.path, 2);
        put_number(bytes, folder.stamp, 8);
        put_number(bytes, (folder.has_git ? 1U : 0U) | (folder.has_sockets ? 2U : 0U), 1);
    }
    if (bytes.size() <= max_file_size) replace_file(cache_file(root_), bytes);
}

// Returns the folders in it.
Strings Survey::list(int top, Folder& folder) {
    timespec changed{};
    const auto stamp = stamp_of(top, folder.path, &changed);
    folder = {std::move(folder.path)};
    const int fd = ::openat(top, ("./" + folder.path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const Owned<DIR, ::closedir> listing(fd < 0 ? nullptr : ::fdopendir(fd));
    folder.is_unreadable = (!listing || ::faccessat(fd, ".", X_OK, 0) != 0) && errno == EACCES;
    if (!listing || folder.is_unreadable) return {};
    if (is_settled(changed)) folder.stamp = stamp;
    Strings inner;
    while (const auto* entry = ::readdir(listing.get())) {
        const std::string_view name = entry->d_name;
        folder.has_sockets = folder.has_sockets || entry->d_type == DT_SOCK;
        if (name == ".git") {
            folder.has_git = true;
        } else if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && !is_passed_over(name)) {
            auto path = cat(folder.path, name, '/');
            if (entry->d_type == DT_DIR || stamp_of(top, path) != 0) inner.push_back(std::move(path));
        }
    }
    return inner;
}

// In a large project this is most of a run's own time, so a second thread takes what it can.
std::vector<std::uint64_t> Survey::current_stamps(int top) const {
    std::vector<std::uint64_t> stamps(folders_.size());
    std::atomic<std::size_t> next = 0;
    const auto look = [&](int from) {
        for (std::size_t first = 0; (first = next.fetch_add(batch)) < stamps.size();) {
            for (auto at = first; at < std::min(first + batch, stamps.size()); ++at) {
                stamps[at] = stamp_of(from, folders_[at].path);
            }
        }
    };
    std::latch placed(1);
    std::jthread helper;
    if (stamps.size() >= worth_a_thread) {
        helper = std::jthread([&] {
            placed.wait();
            // A descriptor of its own, or the two would fight over one count of users.
            if (const Fd own(::openat(top, ".", O_PATH | O_CLOEXEC)); own) look(own.get());
        });
        const auto cores = other_cores();
        ::pthread_setaffinity_np(helper.native_handle(), sizeof cores, &cores);
    }
    placed.count_down();
    look(top);
    helper = {};
    return stamps;
}

void Survey::refresh() {
    if (root_.empty()) return;
    const auto top = open_file(root_, O_PATH);
    const auto stamps = current_stamps(top.get());
    if (std::ranges::equal(stamps, folders_, {}, {}, &Folder::stamp) && std::ranges::count(stamps, 0) == 0) return;

    std::vector<Folder> current;
    Strings unseen;
    std::size_t listed = 0;
    std::optional<std::string> gone;
    for (std::size_t at = 0; at < folders_.size(); ++at) {
        auto folder = folders_[at];
        if (gone && folder.path.starts_with(*gone)) continue;
        const auto stamp = stamps[at];
        if (stamp == 0) {
            gone = folder.path;
            continue;
        }
        if (stamp != folder.stamp) {
            ++listed;
            for (auto& path : list(top.get(), folder)) {
                if (!std::ranges::binary_search(folders_, path, {}, &Folder::path)) unseen.push_back(std::move(path));
            }
        }
        current.push_back(std::move(folder));
    }
    const bool grown = !unseen.empty();
    for (; !unseen.empty(); ++listed) {
        auto& folder = current.emplace_back(std::move(unseen.back()));
        unseen.pop_back();
        std::ranges::move(list(top.get(), folder), std::back_inserter(unseen));
    }
    if (grown) std::ranges::sort(current, {}, &Folder::path);
    folders_ = std::move(current);
    try {
        if (listed >= worth_caching) save();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without the cache the next run is only slower.
    }
}

Paths Survey::where(bool Folder::* flag) const {
    Paths found;
    for (const auto& folder : folders_) {
        if (folder.*flag) found.push_back(tidy(folder.path, root_));
    }
    return found;
}

Paths Survey::repositories() const {
    auto found = where(&Folder::has_git);
    for (auto& folder : found) folder /= ".git";
    return found;
}

Paths Survey::sockets() const {
    Paths found;
    for (const auto& folder : where(&Folder::has_sockets)) {
        for (const auto& name : names_in(folder)) {
            const auto status = status_of(folder / name);
            if (status && S_ISSOCK(status->st_mode)) found.push_back(folder / name);
        }
    }
    return found;
}

Paths Survey::unreadable() const {
    return where(&Folder::is_unreadable);
}

}  // namespace devs
