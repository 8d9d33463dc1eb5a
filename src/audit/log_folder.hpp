// The folder of recent logs: one entry for each session, the oldest deleted.
#pragma once

#include "base/files.hpp"

namespace devs {

// Opens `chosen` for appending, or else a new file in the folder. Either way `last_log` then finds it.
Fd open_log(const std::optional<Path>& chosen, const std::string& session_id);

// Keeps 200 to 250 logs; with `by_size`, which looks at every file, also at most 256 MiB.
void prune_logs(bool by_size);

std::optional<Path> last_log();

}  // namespace devs
