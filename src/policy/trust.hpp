// A project's policy file is someone else's input until the user has approved that content at that path.
#pragma once

#include "base/files.hpp"

namespace devs {

bool is_trusted(const Path& file, std::string_view content);
bool was_ever_trusted(const Path& file);
void record_trust(const Path& file, std::string_view content);

void record_removal(const Path& file);
bool was_removed_in_a_sandbox(const Path& file);
void forget_removal(const Path& file);

}  // namespace devs
