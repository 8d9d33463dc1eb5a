#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "bridge/inside/test_report.hpp"

namespace devs::inside {
namespace {

using Element = boost::property_tree::ptree;

std::string text_at(const Element& element, const char* path) {
    const auto found = element.get_child_optional(path);
    return found ? std::string(trim(found->data())) : "";
}

void read_case(const Element& test, TestReport& report) {
    ++report.total;
    const auto problem = test.get_child_optional(test.count("failure") != 0 ? "failure" : "error");
    if (!problem) {
        report.skipped += test.count("skipped") != 0 ? 1 : 0;
        return;
    }
    const auto group = text_at(test, "<xmlattr>.classname");
    TestFailure failure{cat(group, group.empty() ? "" : " > ", text_at(test, "<xmlattr>.name")),
                        text_at(*problem, "<xmlattr>.message"), std::string(trim(problem->data()))};
    // Meson knows only that a program failed, and what it printed.
    if (failure.stack_trace.empty()) {
        failure.stack_trace = trim(cat(text_at(test, "system-err"), '\n', text_at(test, "system-out")));
    }
    if (failure.message.empty()) failure.message = failure.stack_trace.substr(0, failure.stack_trace.find('\n'));
    report.failures.push_back(std::move(failure));
}

void read_suites(const Element& parent, TestReport& report) {
    for (const auto& [name, child] : parent) {
        if (name == "testcase") read_case(child, report);
        if (name == "testsuite" || name == "testsuites") read_suites(child, report);
    }
}

}  // namespace

void read_junit(std::string_view text, TestReport& report) {
    std::istringstream stream{std::string(text)};
    Element root;
    boost::property_tree::read_xml(stream, root);
    read_suites(root, report);
}

}  // namespace devs::inside
