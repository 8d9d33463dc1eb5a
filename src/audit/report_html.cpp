// The report as one page that loads nothing and runs nothing.
#include <algorithm>

#include "audit/report_data.hpp"

namespace devs::report {
namespace {

constexpr Count bars = 72;
constexpr Count ticks = 4;

// The security policy is a second line of defence, behind escaping.
constexpr std::string_view head = R"html(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1a202b; --dim: #5a6475; --line: #e0e4ea;
  --allowed: #1a6fc4; --refused: #c5301f; --partly: #955a00; }
@media (prefers-color-scheme: dark) { :root { --page: #0f1319; --card: #181e27; --ink: #e6eaf0; --dim: #9aa5b5;
  --line: #2b3442; --allowed: #62aaf2; --refused: #ff8070; --partly: #e8b252; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 2rem 1.25rem; max-width: 78rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 0; font-size: 1rem; }
h1, p, td { overflow-wrap: anywhere; }
p { margin: .25rem 0; color: var(--dim); }
code, .host, .rule { font-family: ui-monospace, monospace; }
section, dl div { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 1rem 1.25rem; }
section { margin: 1rem 0; overflow-x: auto; }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: 1rem; margin: 1.5rem 0 0; }
dt, th, .axis { color: var(--dim); font-size: .8rem; font-weight: 500; }
dd { margin: 0; font-size: 1.6rem; font-weight: 600; }
.allowed { color: var(--allowed); } .refused { color: var(--refused); } .partly, .failed { color: var(--partly); }
.bars { display: flex; gap: .2%; height: 9rem; margin-top: 1rem; border-bottom: 1px solid var(--dim); }
.bars div { flex: 1; display: flex; flex-direction: column; justify-content: flex-end; }
.bars div:hover { background: var(--line); }
i { display: block; background: currentColor; min-height: 3px; print-color-adjust: exact; }
.axis { display: flex; justify-content: space-between; margin-top: .25rem; }
table { width: 100%; border-collapse: collapse; font-size: .85rem; }
th, td { padding: .5rem .6rem; text-align: left; }
th:first-child, td:first-child { padding-left: 0; }
td { border-top: 1px solid var(--line); }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.host { min-width: 14rem; } .rule { min-width: 14rem; color: var(--dim); font-size: .78rem; }
.verdict { white-space: nowrap; font-weight: 600; }
.span { width: 8rem; padding-right: 4px; background: var(--line); border-radius: 3px; }
.span i { height: 6px; min-width: 4px; border-radius: 3px; }
</style>
)html";

std::string escaped(std::string_view text) {
    std::string out;
    for (const char letter : printable(text)) {
        if (contains("&<>\"'", {&letter, 1})) {
            out += cat("&#", static_cast<int>(letter), ';');
        } else {
            out += letter;
        }
    }
    return out;
}

std::string percent(Count part, Count whole) {
    const auto tenths =
        static_cast<int>(1000 * static_cast<double>(part) / static_cast<double>(std::max<Count>(whole, 1)));
    return cat(tenths / 10, '.', tenths % 10, '%');
}

std::string figure(std::string_view name, std::string_view value, std::string_view style = "") {
    return cat("<div><dt>", name, "</dt><dd class=\"", style, "\">", value, "</dd></div>\n");
}

std::string figures(const Report& report) {
    const auto& totals = report.totals;
    return cat("<dl>\n", figure("Hosts", cat(report.hosts.size())), figure("Connections", cat(totals.connections)),
               figure("Refused", cat(totals.refused), totals.refused > 0 ? "refused" : ""),
               figure("Sent", size_text(totals.bytes_sent)), figure("Received", size_text(totals.bytes_received)),
               "</dl>\n");
}

std::string bar_part(std::string_view style, Count count, Count tallest) {
    return count == 0 ? "" : cat("<i class=\"", style, "\" style=\"height:", percent(count, tallest), "\"></i>");
}

std::string timeline(const Report& report) {
    const Count length = report.period.last - report.period.first;
    std::array<Moment, bars> sums{};
    Count tallest = 0;
    for (const auto& [time, moment] : report.timeline) {
        auto& sum = sums[(std::max(time, report.period.first) - report.period.first) * bars / (length + 1)];
        add(sum.allowed, moment.allowed);
        add(sum.refused, moment.refused);
        Count height = sum.allowed;
        add(height, sum.refused);
        tallest = std::max(tallest, height);
    }
    std::string out = cat(R"(<section id="timeline"><h2>Timeline</h2><p><span class="allowed">■</span> allowed )",
                          R"(<span class="refused">■</span> refused · the tallest bar is )", tallest, "</p>\n",
                          R"(<div class="bars" role="img" aria-label="Connections and refusals over time">)", '\n');
    for (Count bar = 0; bar < bars; ++bar) {
        const auto [allowed, refused] = sums[bar];
        out += cat("<div title=\"", duration_text(length * bar / bars), ": ", allowed, " allowed, ", refused,
                   " refused\">", bar_part("refused", refused, tallest), bar_part("allowed", allowed, tallest),
                   "</div>\n");
    }
    out += "</div><div class=\"axis\">";
    for (Count tick = 0; tick <= ticks; ++tick) out += cat("<span>", duration_text(length * tick / ticks), "</span>");
    return out + "</div></section>\n";
}

std::string table_row(const Host& host, const Period& whole) {
    const auto row = row_of(host);
    const auto style = split(row[1], " ").front();
    std::string out =
        cat("<tr><td class=\"host\">", escaped(row[0]), "</td><td class=\"verdict ", style, "\">", row[1]);
    for (std::size_t column = 2; column < columns.size(); ++column) {
        out += cat("</td><td class=\"", is_number_column(column) ? "number" : "rule", "\">", escaped(row[column]));
    }
    const Count length = whole.last - whole.first;
    return cat(out, R"(</td><td><div class="span"><i class=")", style, R"(" style="margin-left:)",
               percent(host.period.first - whole.first, length),
               ";width:", percent(host.period.last - host.period.first, length), "\"></i></div></td></tr>\n");
}

void append_table(std::string& out, const Report& report) {
    out += "<section id=\"hosts\"><h2>Hosts</h2><table>\n<thead><tr>";
    for (std::size_t column = 0; column < columns.size(); ++column) {
        out += cat(is_number_column(column) ? "<th class=\"number\">" : "<th>", columns[column], "</th>");
    }
    out += "<th>When</th></tr></thead>\n<tbody>\n";
    for (const auto& host : report.hosts) out += table_row(host, report.period);
    out += "</tbody></table></section>\n<p>On a host with request rules, each request counts as a connection.</p>\n";
}

}  // namespace

std::string as_html(const Report& report) {
    const auto& session = report.last_session;
    const auto title = cat("Network report", session.command.empty() ? "" : " for ", escaped(session.command));
    std::string out =
        cat(head, "<title>", title, "</title>\n</head>\n<body>\n<h1>", title, "</h1>\n<p><code>",
            escaped(session.project), "</code></p>\n<p>", circumstances(report), "</p>\n", figures(report));
    if (report.hosts.empty()) {
        out += "<section><p>No host was contacted or refused.</p></section>\n";
    } else {
        out += timeline(report);
        append_table(out, report);
    }
    out += "</body>\n</html>\n";
    return out;
}

}  // namespace devs::report
