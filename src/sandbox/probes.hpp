#pragma once

#include <string>
#include <vector>

namespace devs {

struct Finding {
    std::string feature;
    std::string problem;  // With its fix; empty where the feature works.
    bool required = true;
};

// Really tries each kernel feature, with the code that a run uses.
std::vector<Finding> probe_kernel();

}  // namespace devs
