#pragma once

#include "policy/config.hpp"

namespace devs {

Path homes_folder();

// Where the private home is kept on the host: the named one, else the project's. Nothing for a fresh one.
std::optional<Path> private_home(const FilesConfig& files, const Path& project);

// Creates it if need be, and holds a shared lock on it so that `clean` leaves it alone.
Fd open_private_home(const Path& folder);

}  // namespace devs
