// Two readings of one declaration: the schema that clients see, and the check that their arguments pass.
#pragma once

#include "bridge/json.hpp"
#include "policy/config.hpp"

namespace devs {

class InvalidArgumentsError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

json::object input_schema(const std::vector<ToolParameter>& parameters);

// Throws InvalidArgumentsError. Afterwards, an integer that was written `3.0` is an integer.
void validate(json::value& arguments, const std::vector<ToolParameter>& parameters);

}  // namespace devs
