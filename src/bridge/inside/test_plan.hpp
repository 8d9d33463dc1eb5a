// How to run the tests of the project in the working folder.
#pragma once

#include "base/files.hpp"

namespace devs::inside {

struct TestPlan {
    std::string runner;
    Strings command;
    Path report;  // A file, or a folder of XML files; empty for standard output.
};

// `test_path` may be empty. `scratch_file` is a free name for a report.
TestPlan plan_configured(const Strings& command, const Path& report, const std::string& test_path,
                         const Path& scratch_file);
TestPlan detect_runner(const std::string& test_path, const Path& scratch_file);  // Throws where there is none.

}  // namespace devs::inside
