#include "audit/log_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <ctime>
#include <ranges>

#include "base/error.hpp"
#include "base/user.hpp"

namespace devs {
namespace {

std::string sortable_time() {
    timespec now{};
    std::tm parts{};
    std::array<char, 32> text{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    ::gmtime_r(&now.tv_sec, &parts);
    const auto size = std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%S.", &parts);
    return cat(std::string_view(text.data(), size), std::to_string(1'000'000 + now.tv_nsec / 1000).substr(1), 'Z');
}

}  // namespace

Fd open_log(const std::optional<Path>& chosen, const std::string& session_id) {
    if (!chosen) make_folders(logs_folder());
    const auto entry = logs_folder() / cat(sortable_time(), '-', session_id, ".jsonl");
    auto file = open_file(chosen.value_or(entry), O_RDWR | O_CREAT | O_APPEND | O_NOCTTY);
    if (!chosen) {
        ::flock(file.get(), LOCK_SH);
        return file;
    }
    struct stat status{};
    if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return file;
    try {
        make_folders(logs_folder());
        fs::create_symlink(*chosen, entry);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): with no home, `report` must be told the log.
    }
    // A session that was killed may have left half a line.
    char last = '\n';
    if (::pread(file.get(), &last, 1, status.st_size - 1) == 1 && last != '\n') write_all(file.get(), "\n", *chosen);
    return file;
}

void prune_logs(bool by_size) {
    const auto folder = logs_folder();
    const auto names = names_in(folder);
    if (names.size() <= 250 && !by_size) return;
    std::size_t count = 0;
    off_t size = 0;
    for (const auto& name : names | std::views::reverse) {
        const auto log = folder / name;
        if (const auto status = by_size ? status_of(log) : std::nullopt) size += status->st_size;
        if ((++count > 200 || size > (256 << 20)) && !is_locked(log)) ::unlink(log.c_str());
    }
}

std::optional<Path> last_log() {
    const auto names = names_in(logs_folder());
    if (names.empty()) return std::nullopt;
    const auto entry = logs_folder() / names.back();
    return fs::is_symlink(entry) ? fs::read_symlink(entry) : entry;
}

}  // namespace devs
