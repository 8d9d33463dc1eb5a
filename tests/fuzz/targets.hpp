#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <string_view>

namespace devs {

inline void must(bool holds, const std::source_location& where = std::source_location::current()) {
    if (holds) return;
    std::fprintf(stderr, "%s:%u: this does not hold\n", where.file_name(), where.line());
    std::abort();
}

// Those with a file of their own.
void mcp_message(std::string_view input);
void test_report(std::string_view input);

}  // namespace devs
