#pragma once

#include <unordered_map>

#include "base/files.hpp"
#include "dns/message.hpp"

namespace devs {

// The host's /etc/hosts, read when first needed and again after it changes.
class HostsFile {
public:
    explicit HostsFile(Path path) : path_(std::move(path)) {}

    // Nothing where the file does not list the name.
    std::optional<Answer> find(const HostName& name, RecordType type);

private:
    void refresh();

    Path path_;
    fs::file_time_type changed_ = fs::file_time_type::max();
    std::unordered_map<std::string, std::vector<Address>> addresses_;
};

}  // namespace devs
