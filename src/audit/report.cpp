// The report's wording, and its formats other than HTML.
#include "audit/report.hpp"

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "audit/report_data.hpp"

namespace devs::report {
namespace {

constexpr std::size_t max_padding = 48;  // One very long name should not push every row apart.
constexpr std::string_view nothing_contacted = "No host was contacted or refused.\n";

std::string one_decimal(Count number, Count unit) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%.1f", static_cast<double>(number) / static_cast<double>(unit));
    return text.data();
}

std::string time_text(Count milliseconds) {
    const auto seconds = static_cast<std::time_t>(milliseconds / 1000);
    std::tm parts{};
    std::array<char, 32> text{};
    std::strftime(text.data(), text.size(), "%F %T UTC", gmtime_r(&seconds, &parts));
    return text.data();
}

std::string totals_text(const Report& report) {
    const auto& totals = report.totals;
    return cat(counted(totals.connections, "connection"), ", ", totals.refused, " refused, ",
               totals.failed > 0 ? cat(totals.failed, " failed, ") : "", size_text(totals.bytes_sent), " sent, ",
               size_text(totals.bytes_received), " received");
}

std::string as_text(const Report& report) {
    const auto& session = report.last_session;
    std::string out = session.command.empty() ? "" : printable(cat(session.command, " in ", session.project)) + '\n';
    out += circumstances(report) + "\n\n";
    if (report.hosts.empty()) return out.append(nothing_contacted);

    std::vector<Row> rows(1);
    std::ranges::transform(columns, rows[0].begin(), to_upper);
    std::ranges::transform(report.hosts, std::back_inserter(rows), row_of);
    std::array<std::size_t, columns.size()> widths{};
    for (const auto& row : rows) {
        for (std::size_t column = 0; column < columns.size(); ++column) {
            if (row[column].size() <= max_padding) widths[column] = std::max(widths[column], row[column].size());
        }
    }
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const std::string padding(widths[column] - std::min(widths[column], row[column].size()), ' ');
            line += is_number_column(column) ? cat(padding, row[column], "  ") : cat(row[column], padding, "  ");
        }
        out += cat(trim(line), '\n');
    }
    return out += cat('\n', totals_text(report), '\n');
}

// A code span, in which nothing becomes a link or a mention, less what could end it or its table cell.
std::string markdown_code(std::string_view text) {
    if (text.empty()) return "";
    return cat('`', replace_all(replace_all(replace_all(text, "`", "\\x60"), "|", "\\x7c"), "<", "\\x3c"), '`');
}

std::string as_markdown(const Report& report) {
    const auto command = markdown_code(printable(report.last_session.command));
    std::string out = cat("### Network report", command.empty() ? "" : " for ", command, "\n\n");
    out += circumstances(report) + "\n\n";
    if (report.hosts.empty()) return out.append(nothing_contacted);

    std::string ruler;
    for (std::size_t column = 0; column < columns.size(); ++column) {
        out += cat("| ", columns[column], ' ');
        ruler += is_number_column(column) ? "|--:" : "|---";
    }
    out += cat("|\n", ruler, "|\n");
    for (const auto& host : report.hosts) {
        auto row = row_of(host);
        row.front() = markdown_code(row.front());
        row.back() = markdown_code(row.back());
        if (host.counts.refused > 0) row[1] = cat("**", row[1], "**");
        out += cat("| ", join({row.begin(), row.end()}, " | "), " |\n");
    }
    return out += cat('\n', totals_text(report), '\n');
}

std::string json_list(Strings values) {
    std::ranges::transform(values, values.begin(), in_quotes);
    return cat('[', join(values, ", "), ']');
}

std::string json_fields(const Counts& counts) {
    return cat(R"("connections": )", counts.connections, R"(, "refused": )", counts.refused, R"(, "failed": )",
               counts.failed, R"(, "lookups": )", counts.lookups, R"(, "bytesSent": )", counts.bytes_sent,
               R"(, "bytesReceived": )", counts.bytes_received);
}

std::string json_fields(const Period& period) {
    return cat(R"("firstMs": )", period.first, R"(, "lastMs": )", period.last);
}

std::string json_host(const Host& host) {
    return cat(R"({"host": )", in_quotes(host.name), R"(, "verdict": )", in_quotes(verdict_of(host.counts)), ", ",
               json_fields(host.counts), R"(, "ports": [)", join(host.ports, ", "), R"(], "rules": )",
               json_list(host.rules), R"(, "reasons": )", json_list(host.reasons), R"(, "misdirectedSecrets": )",
               json_list(host.misdirected_secrets), ", ", json_fields(host.period), '}');
}

// Written as text, host by host: a tree of values would take several times the memory.
std::string as_json(const Report& report) {
    const auto& session = report.last_session;
    std::string out =
        cat("{\n  \"sessions\": ", report.sessions, ",\n  \"sessionId\": ", in_quotes(session.id),
            ",\n  \"command\": ", in_quotes(session.command), ",\n  \"project\": ", in_quotes(session.project),
            ",\n  \"exitStatus\": ", session.exit_status ? cat(*session.exit_status) : "null", ",\n  ",
            json_fields(report.period), ",\n  \"damagedLines\": ", report.damaged_lines, ",\n  \"totals\": {",
            json_fields(report.totals), "},\n  \"hosts\": [");
    for (const auto& host : report.hosts) {
        out += cat(&host == report.hosts.data() ? "" : ",", "\n    ", json_host(host));
    }
    return out += "\n  ]\n}\n";
}

}  // namespace

std::string counted(Count number, std::string_view noun) {
    return cat(number, ' ', noun, number == 1 ? "" : "s");
}

std::string size_text(Count bytes) {
    if (bytes < 1000) return cat(bytes, " B");
    Count unit = 1000;
    for (const auto* name : {" kB", " MB", " GB"}) {
        if (bytes < unit / 20 * 19'999) return one_decimal(bytes, unit) + name;  // Would not round to 1000.0.
        unit *= 1000;
    }
    return one_decimal(bytes, unit) + " TB";
}

std::string duration_text(Count milliseconds) {
    if (milliseconds < 1000) return cat(milliseconds, " ms");
    if (milliseconds < 120'000) return one_decimal(milliseconds, 1000) + " s";
    if (milliseconds < 7'200'000) return one_decimal(milliseconds, 60'000) + " min";
    return one_decimal(milliseconds, 3'600'000) + " h";
}

std::string_view verdict_of(const Counts& counts) {
    const bool carried_data = counts.bytes_sent > 0 || counts.bytes_received > 0;
    if (counts.refused > 0) return counts.connections > 0 || carried_data ? "partly refused" : "refused";
    return counts.failed > 0 && !carried_data ? "failed" : "allowed";
}

Row row_of(const Host& host) {
    const bool usual_ports = std::ranges::all_of(host.ports, [](auto& port) { return port == "80" || port == "443"; });
    const auto name = usual_ports || !contains(host.name, ":") ? host.name : cat('[', host.name, ']');
    Strings notes = host.rules;
    notes.insert(notes.end(), host.reasons.begin(), host.reasons.end());
    for (const auto& secret : host.misdirected_secrets) notes.push_back(cat("was sent the placeholder of ", secret));
    return {printable(usual_ports ? name : cat(name, ':', join(host.ports, ","))),
            cat(verdict_of(host.counts)),
            cat(host.counts.connections),
            cat(host.counts.refused),
            size_text(host.counts.bytes_sent),
            size_text(host.counts.bytes_received),
            printable(join(notes, "; "))};
}

std::string circumstances(const Report& report) {
    const auto& status = report.last_session.exit_status;
    return cat(time_text(report.period.first), ", ", duration_text(report.period.last - report.period.first), ", ",
               report.sessions > 1 ? cat(report.sessions, " sessions, the last with ") : "",
               status ? cat("exit status ", *status) : "no end recorded",
               report.damaged_lines > 0 ? cat("; ", counted(report.damaged_lines, "damaged line"), " left out") : "");
}

}  // namespace devs::report

namespace devs {

std::string render_report(const Path& log, ReportFormat format) {
    const auto content = report::read_log(log);
    if (format == ReportFormat::json) return report::as_json(content);
    if (format == ReportFormat::markdown) return report::as_markdown(content);
    if (format == ReportFormat::html) return report::as_html(content);
    return report::as_text(content);
}

}  // namespace devs
