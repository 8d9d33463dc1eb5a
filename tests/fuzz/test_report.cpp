// JUnit XML where the input starts with `<`, Jest's JSON with `{`, and otherwise TAP.
#include "bridge/inside/test_report.hpp"

#include <algorithm>

#include "targets.hpp"

namespace devs {
namespace {

using namespace inside;

bool is_same(const TestFailure& left, const TestFailure& right) {
    return left.name == right.name && left.message == right.message && left.stack_trace == right.stack_trace;
}

// Nothing that a test prints may hide a failure after it.
void check_later_failure_counts(std::string_view input) {
    TestReport report;
    read_tap(cat(input, "\nnot ok - last\n"), report);
    must(!report.failures.empty());
}

}  // namespace

void test_report(std::string_view input) {
    const auto read = input.starts_with('<') ? read_junit : input.starts_with('{') ? read_jest : read_tap;
    TestReport first;
    try {
        read(input, first);
    } catch (const std::exception&) {
        return must(read != read_tap);
    }
    must(first.failures.size() + first.skipped <= first.total);
    if (read == read_tap) check_later_failure_counts(input);

    // A folder of reports is read into one, where none may change what another said.
    auto both = first;
    read(input, both);
    auto twice = first.failures;
    twice.insert(twice.end(), first.failures.begin(), first.failures.end());
    must(both.total == 2 * first.total && both.skipped == 2 * first.skipped);
    must(std::ranges::equal(both.failures, twice, is_same));
}

}  // namespace devs
