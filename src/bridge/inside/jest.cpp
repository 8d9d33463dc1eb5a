// Jest writes neither TAP nor JUnit XML without a plug-in, but has JSON of its own.
#include "bridge/inside/test_report.hpp"
#include "bridge/json.hpp"

namespace devs::inside {
namespace {

TestFailure failure_of(std::string_view name, std::string_view text) {
    return {std::string(name), std::string(trim(text.substr(0, text.find("\n    at ")))), std::string(text)};
}

}  // namespace

void read_jest(std::string_view text, TestReport& report) {
    const auto root = parse_json(text, 1000);  // It holds the values that were compared.
    for (const auto& file : member(root, "testResults").as_array()) {
        const auto failed_before = report.failures.size();
        for (const auto& test : member(file, "assertionResults").as_array()) {
            ++report.total;
            if (text_of(test, "status") == "failed") {
                Strings messages;
                for (const auto& each : member(test, "failureMessages").as_array()) {
                    messages.push_back(plain_text(each));
                }
                report.failures.push_back(failure_of(text_of(test, "fullName"), join(messages, "\n")));
            } else if (text_of(test, "status") != "passed") {
                ++report.skipped;
            }
        }
        // A file that does not load has no tests to fail.
        if (text_of(file, "status") == "failed" && report.failures.size() == failed_before) {
            ++report.total;
            report.failures.push_back(failure_of(text_of(file, "name"), text_of(file, "message")));
        }
    }
}

}  // namespace devs::inside
