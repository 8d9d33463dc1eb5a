// The plan of the view, as mounts that an engine can make.
#pragma once

#include <boost/json/object.hpp>

#include "sandbox/mount.hpp"

namespace devs {

// Writes the files and folders that are ours below `stage`, with the generated ones in `stage/generated`,
// and adds Mounts, Tmpfs and Devices to `host_config`. `owner` is "uid=U,gid=G".
void add_mounts(const Mounts& mounts, const Path& stage, const std::string& owner, boost::json::object& host_config);

}  // namespace devs
