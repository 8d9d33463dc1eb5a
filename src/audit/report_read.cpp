// One pass over an audit log, in bounded memory: a command can make up a million host names.
#include <fcntl.h>

#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <unordered_map>

#include "audit/report_data.hpp"
#include "base/error.hpp"

namespace devs::report {
namespace {

namespace json = boost::json;

constexpr std::size_t max_line = 262'144;
constexpr std::size_t max_text = 300;  // Longer than any host name.
constexpr std::size_t max_listed = 5;
constexpr std::size_t max_moments = 4096;
constexpr std::size_t host_budget = 1'000'000;  // Bytes; some 6,000 hosts.
constexpr std::size_t host_overhead = 100;
constexpr Count year_10000 = 253'402'300'800'000;

// The fields of one line, as views into its parsed form.
class Event {
public:
    explicit Event(const json::object& fields) : fields_(fields) {}

    std::string_view text(std::string_view key) const {
        const auto* value = fields_.if_contains(key);
        return value && value->is_string() ? std::string_view(value->get_string()).substr(0, max_text) : "";
    }

    std::optional<Count> number(std::string_view key) const {
        const auto* value = fields_.if_contains(key);
        if (!value) return std::nullopt;
        json::error_code error;
        const auto number = value->to_number<Count>(error);
        return error ? std::nullopt : std::optional(number);
    }

    bool flag(std::string_view key) const {
        const auto* value = fields_.if_contains(key);
        return value && *value == true;
    }

    // A figure that is there but unreadable would silently make the totals wrong.
    bool is_sound() const {
        for (const auto* key : {"count", "port", "bytesSent", "bytesReceived", "exitStatus"}) {
            if (fields_.contains(key) && !number(key)) return false;
        }
        return !text("event").empty() && number("timestampMs").value_or(year_10000) < year_10000;
    }

private:
    const json::object& fields_;
};

// Nothing for an event that is not about a host.
std::optional<Counts> counts_of(std::string_view name, const Event& event) {
    const Count count = event.number("count").value_or(1);
    if (name == "egress_allowed") return Counts{.connections = count};
    if (name == "egress_blocked" || name == "dns_blocked") return Counts{.refused = count};
    if (name == "egress_failed" || name == "dns_timeout") return Counts{.failed = count};
    if (name == "dns_allowed") return Counts{.lookups = count};
    if (name == "secret_misdirected") return Counts{};
    if (name != "egress_closed") return std::nullopt;
    return Counts{.bytes_sent = event.number("bytesSent").value_or(0),
                  .bytes_received = event.number("bytesReceived").value_or(0)};
}

void add_counts(Counts& sum, const Counts& more) {
    for (const auto field : {&Counts::connections, &Counts::refused, &Counts::failed, &Counts::lookups,
                             &Counts::bytes_sent, &Counts::bytes_received}) {
        add(sum.*field, more.*field);
    }
}

void extend(Period& period, Count time) {
    period = {std::min(period.first, time), std::max(period.last, time)};
}

// Returns the bytes that this took.
std::size_t list(Strings& values, std::string_view value) {
    if (value.empty() || values.size() == max_listed || std::ranges::find(values, value) != values.end()) return 0;
    return values.emplace_back(value).size();
}

std::size_t list_details(Host& host, const Event& event) {
    auto reason = std::string(event.text("reason").empty() ? event.text("code") : event.text("reason"));
    if (const auto path = event.text("path"); !path.empty()) {
        reason = cat(event.text("method"), ' ', path, ": ", reason);
    }
    const auto port = event.number("port");
    return list(host.ports, port ? cat(*port) : "") + list(host.rules, event.text("rule")) +
           list(host.reasons, reason) + list(host.misdirected_secrets, event.text("secret"));
}

class Tally {
public:
    void count(const Event& event) {
        const auto name = event.text("event");
        const Count time = *event.number("timestampMs");
        extend(report_.period, time);
        if (auto counts = counts_of(name, event)) {
            const auto place = note_host(event, counts->refused > 0, time);
            if (name == "dns_blocked" && event.flag("incidental")) {
                add(corrections_[place].incidental_lookups, std::exchange(counts->refused, 0));
            } else if (name == "dns_blocked") {
                corrections_[place].has_other_lookups = true;
            } else if (matches_any("private_address local_address", event.text("reason"))) {
                add(corrections_[place].guarded, counts->refused);
            }
            count_at(place, *counts, time);
        } else if (name == "session_started") {
            ++report_.sessions;
            report_.last_session = {cat(event.text("sessionId")), cat(event.text("command")),
                                    cat(event.text("project"))};
        } else if (name == "session_ended" && event.text("sessionId") == report_.last_session.id) {
            report_.last_session.exit_status = event.number("exitStatus");
        }
    }

    void count_damaged_line() { ++report_.damaged_lines; }

    Report finish() {
        for (const auto& [place, correction] : corrections_) correct(place, correction);
        std::ranges::sort(report_.hosts, [](const Host& left, const Host& right) {
            const auto weight = [](const Counts& counts) {
                return std::tie(counts.refused, counts.bytes_received, counts.connections);
            };
            return weight(left.counts) == weight(right.counts) ? left.name < right.name
                                                               : weight(left.counts) > weight(right.counts);
        });
        return std::move(report_);
    }

private:
    // What can be counted only once all of a host's events are known.
    struct Correction {
        Count incidental_lookups = 0;  // Refused ones. As in the exit summary, they count where there are no others.
        bool has_other_lookups = false;
        Count guarded = 0;  // Logged as allowed by name, and then refused for the address.
    };

    void correct(std::size_t place, const Correction& correction) {
        auto& host = report_.hosts[place];
        if (!correction.has_other_lookups)
            count_at(place, {.refused = correction.incidental_lookups}, host.period.first);
        const auto never_made = std::min(host.counts.connections, correction.guarded);
        host.counts.connections -= never_made;
        report_.totals.connections -= never_made;
    }

    // Returns the host's place in the report.
    std::size_t note_host(const Event& event, bool is_refusal, Count time) {
        // Two budgets, so that a flood of refused names cannot push out a host that was reached.
        auto& spent = is_refusal ? spent_on_refused_ : spent_on_others_;
        const bool has_room = spent < host_budget;
        auto name = event.text("host").empty() ? "(unnamed)" : to_lower(event.text("host"));
        if (!has_room && !places_.contains(name)) name = "(other)";
        const auto [place, is_new] = places_.try_emplace(name, report_.hosts.size());
        if (is_new) {
            spent += name.size() + host_overhead;
            report_.hosts.push_back({.name = std::move(name)});
        }
        auto& host = report_.hosts[place->second];
        extend(host.period, time);
        if (has_room) spent += list_details(host, event);
        return place->second;
    }

    void count_at(std::size_t place, const Counts& counts, Count time) {
        add_counts(report_.totals, counts);
        add_counts(report_.hosts[place].counts, counts);
        count_moment(time, {counts.connections, counts.refused});
    }

    void count_moment(Count time, Moment moment) {
        if (moment.allowed == 0 && moment.refused == 0) return;
        add_moment(time, moment);
        while (report_.timeline.size() > max_moments) {
            resolution_ *= 2;
            for (const auto& [start, finer] : std::exchange(report_.timeline, {})) add_moment(start, finer);
        }
    }

    void add_moment(Count time, Moment moment) {
        auto& sum = report_.timeline[time - time % resolution_];
        add(sum.allowed, moment.allowed);
        add(sum.refused, moment.refused);
    }

    Report report_;
    std::unordered_map<std::string, std::size_t> places_;  // In `report_.hosts`.
    std::map<std::size_t, Correction> corrections_;
    std::size_t spent_on_refused_ = 0;
    std::size_t spent_on_others_ = 0;
    Count resolution_ = 1;
};

class Reader {
public:
    explicit Reader(Path log) : log_(std::move(log)) {}

    Report read() {
        const Fd file = open_file(log_, O_RDONLY);
        std::string pending;
        std::vector<char> block(65'536);
        while (const auto size = check(::read(file.get(), block.data(), block.size()), "read ", log_)) {
            pending.append(block.data(), size);
            const auto whole = pending.rfind('\n') + 1;
            for (const auto line : lines(std::string_view(pending).substr(0, whole))) {
                if (!take(line)) pass_over();
            }
            pending.erase(0, whole);
            if (pending.size() > max_line) refuse("it has a line too long to be an event");
        }
        // A last line without its end may be one that is still being written.
        for (const auto line : lines(pending)) take(line);
        if (!has_events_) refuse("it holds no event");
        return tally_.finish();
    }

private:
    bool take(std::string_view line) {
        json::monotonic_resource memory(scratch_.data(), scratch_.size());
        json::error_code error;
        parser_.reset(&memory);
        parser_.write(line, error);
        const json::value value = error ? json::value() : parser_.release();
        parser_.reset();  // It must not keep what lies in `memory`.
        if (!value.is_object()) return false;
        const Event event(value.get_object());
        if (!event.is_sound()) return false;
        if (event.number("formatVersion") > 1U) fail(log_, " is in a newer format; update devs-sandbox to read it");
        tally_.count(event);
        has_events_ = true;
        return true;
    }

    // A log that is appended to can hold the torn line of a killed session.
    void pass_over() {
        if (!has_events_) refuse("its first line is not a JSON object with \"event\" and \"timestampMs\"");
        tally_.count_damaged_line();
    }

    [[noreturn]] void refuse(std::string_view reason) const {
        fail(log_, " is not an audit log: ", reason, "; name a file that --audit-log wrote, or none for the last run");
    }

    Path log_;
    json::parser parser_{{}, json::parse_options{.allow_invalid_utf8 = true}};
    std::array<unsigned char, 4096> scratch_{};
    Tally tally_;
    bool has_events_ = false;
};

}  // namespace

Report read_log(const Path& log) {
    return Reader(log).read();
}

}  // namespace devs::report
