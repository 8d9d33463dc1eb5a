// JSON and audit logs as flat maps, which keeps Boost out of every test's compile time.
#pragma once

#include <map>

#include "base/files.hpp"

namespace devs::test {

// {"a": [{"b": 1}], "c": "x"} is {"a.0.b": "1", "c": "x"}.
using Fields = std::map<std::string, std::string>;

// Throws unless `text` is JSON.
Fields parse_json(std::string_view text);

struct AuditLog {
    std::string text;
    std::vector<Fields> events;

    static AuditLog read(const Path& file);

    // The lines for `event` that hold all of `fields`.
    std::vector<Fields> find(const std::string& event, const Fields& fields = {}) const;

    // How often that happened: a line with a `count` stands for several.
    std::uint64_t count(const std::string& event, const Fields& fields = {}) const;
};

}  // namespace devs::test
