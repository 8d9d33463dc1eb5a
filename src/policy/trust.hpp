// A project's policy file is someone else's input until the user has approved that content at that path.
#pragma once

#include "base/files.hpp"

namespace devs {

bool is_trusted(const Path& file, std::string_view content);
bool was_ever_trusted(const Path& file);
void record_trust(const Path& file, std::string_view content);

// Deleting the file would be a way out of its `deny`, `hide` and `offline`. So it is marked before a command can
// reach it, and the mark goes only when the last such run has ended with the file in place.
class RemovalWatch {
public:
    explicit RemovalWatch(Path file);
    RemovalWatch(const RemovalWatch&) = delete;
    ~RemovalWatch();

private:
    Path file_;
    Fd mark_;
};

bool can_mark_removal(const Path& file);
bool was_removed_in_a_sandbox(const Path& file);
void forget_removal(const Path& file);

}  // namespace devs
