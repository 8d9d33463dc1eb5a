// What test runners say, in one form.
#pragma once

#include "base/text.hpp"

namespace devs::inside {

struct TestFailure {
    std::string name;
    std::string message;
    std::string stack_trace;
};

struct TestReport {
    std::size_t total = 0;  // With those that were skipped.
    std::size_t skipped = 0;
    std::vector<TestFailure> failures;
};

// Each adds to `report`. TAP is picked out of other output; the others throw where they cannot be read.
void read_tap(std::string_view text, TestReport& report);
void read_junit(std::string_view text, TestReport& report);
void read_jest(std::string_view text, TestReport& report);

}  // namespace devs::inside
