// What the report's reader and its formats share. Every string in here is the command's to choose.
#pragma once

#include <array>
#include <limits>
#include <map>

#include "base/files.hpp"

namespace devs::report {

using Count = std::uint64_t;

// The sum stops at the largest value.
inline void add(Count& sum, Count more) {
    if (__builtin_add_overflow(sum, more, &sum)) sum = std::numeric_limits<Count>::max();
}

struct Counts {
    Count connections = 0;  // On an inspected host, requests.
    Count refused = 0;
    Count failed = 0;
    Count lookups = 0;
    Count bytes_sent = 0;
    Count bytes_received = 0;
};

// In milliseconds since 1970.
struct Period {
    Count first = std::numeric_limits<Count>::max();
    Count last = 0;
};

// The lists hold the first few distinct values.
struct Host {
    std::string name;
    Counts counts;
    Period period;
    Strings ports;
    Strings rules;
    Strings reasons;
    Strings misdirected_secrets;
};

struct Session {
    std::string id;
    std::string command;
    std::string project;
    std::optional<Count> exit_status;
};

struct Moment {
    Count allowed = 0;
    Count refused = 0;
};

struct Report {
    std::vector<Host> hosts;  // Refused ones first, then by traffic.
    Counts totals;
    Period period;
    std::map<Count, Moment> timeline;  // By time, rounded down as far as it takes to keep this small.
    Session last_session;
    Count sessions = 0;
    Count damaged_lines = 0;
};

Report read_log(const Path& log);

// The table that the formats for people show. Cells are printable; numbers lie between the verdict and the rule.
constexpr std::array<std::string_view, 7> columns = {"Host", "Verdict",  "Connections",   "Refused",
                                                     "Sent", "Received", "Rule or reason"};
using Row = std::array<std::string, columns.size()>;
constexpr bool is_number_column(std::size_t column) {
    return column >= 2 && column + 1 < columns.size();
}

Row row_of(const Host& host);
std::string_view verdict_of(const Counts& counts);
std::string size_text(Count bytes);
std::string duration_text(Count milliseconds);
std::string counted(Count number, std::string_view noun);

// When the log began, how long it ran, how it ended, and what of it could not be read.
std::string circumstances(const Report& report);

std::string as_html(const Report& report);

}  // namespace devs::report
