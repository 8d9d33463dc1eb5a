// The plan of the view, as mounts that an engine can make.
#pragma once

#include <boost/json/object.hpp>

#include "sandbox/mount.hpp"

namespace devs {

// Writes the files and folders that are ours below `stage`, with the generated ones in `stage/generated`,
// and adds Mounts, Tmpfs and Devices to `host_config`.
void add_mounts(const Mounts& mounts, const Path& stage, boost::json::object& host_config);

}  // namespace devs
