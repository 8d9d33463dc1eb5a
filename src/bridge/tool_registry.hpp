// The tools, and who may call each.
#pragma once

#include "base/error.hpp"
#include "policy/config.hpp"

namespace devs {

class ToolNotFoundError : public Error {
public:
    using Error::Error;
};

class ToolForbiddenError : public Error {
public:
    using Error::Error;
};

// What a session's token stands for.
struct Grant {
    std::string role;
    std::string phase;
};

struct Tool {
    std::string name;
    std::string description;
    std::vector<ToolParameter> parameters;
    Strings roles{"developer"};  // "*" for all.
    Strings phases{"implementation"};
    bool only_reads = false;
    Strings command;  // Empty for those that are built in.

    bool permits(const Grant& grant) const;
};

class ToolRegistry {
public:
    explicit ToolRegistry(const std::vector<ToolEntry>& entries);

    // Throws ToolNotFoundError or ToolForbiddenError.
    const Tool& resolve(std::string_view name, const Grant& grant) const;
    std::vector<const Tool*> tools_for(const Grant& grant) const;

private:
    std::vector<Tool> tools_;
};

}  // namespace devs
