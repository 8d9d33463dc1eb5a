#include "policy/trust.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/user.hpp"

namespace devs {
namespace {

Path record_path(const Path& file) {
    return state_folder() / "trust" / sha256_hex(file.native());
}

Path mark_path(const Path& file) {
    return record_path(file) += ".removed";
}

std::string record_for(const Path& file, std::string_view content) {
    return cat("{\"formatVersion\":1,\"path\":", in_quotes(file.native()), ",\"sha256\":\"", sha256_hex(content),
               "\"}\n");
}

}  // namespace

bool is_trusted(const Path& file, std::string_view content) {
    return read_if_present(record_path(file)) == record_for(file, content);
}

bool was_ever_trusted(const Path& file) {
    return status_of(file) && status_of(record_path(file));
}

void record_trust(const Path& file, std::string_view content) {
    replace_file(record_path(file), record_for(file, content));
    if (!is_locked(mark_path(file))) forget_removal(file);
}

RemovalWatch::RemovalWatch(Path file) : file_(std::move(file)) {
    // A run that is just ending may take the mark away before we hold it.
    for (struct stat status{}; status.st_nlink == 0;) {
        mark_ = open_file(mark_path(file_), O_RDONLY | O_CREAT);
        check(::flock(mark_.get(), LOCK_SH), "lock ", mark_path(file_));
        check(::fstat(mark_.get(), &status), "lock ", mark_path(file_));
    }
}

RemovalWatch::~RemovalWatch() {
    const auto mark = mark_path(file_);
    if (!status_of(file_) && is_folder(file_.parent_path())) {
        ::mknod(mark.c_str(), 0600, 0);  // In case an earlier removal was accepted meanwhile.
    } else if (struct stat status{}; ::flock(mark_.get(), LOCK_EX | LOCK_NB) == 0 &&
                                     ::fstat(mark_.get(), &status) == 0 && status.st_nlink > 0) {
        ::unlink(mark.c_str());
    }
}

bool can_mark_removal(const Path& file) {
    return ::access(mark_path(file).parent_path().c_str(), W_OK) == 0;
}

bool was_removed_in_a_sandbox(const Path& file) {
    return !status_of(file) && status_of(mark_path(file));
}

void forget_removal(const Path& file) {
    fs::remove(mark_path(file));
}

}  // namespace devs
