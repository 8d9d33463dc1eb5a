#include "audit/audit_log.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <chrono>
#include <cstring>

#include "base/systemd.hpp"

namespace devs {
namespace {

// For each event name on its own, so that a flood of refusals cannot crowd out what was allowed.
constexpr std::size_t max_kinds_held = 4096;
constexpr std::size_t usual_size = 120;  // Of an event's fields.

// `sessionId` becomes DEVS_SESSION_ID.
void copy_to_journal(std::string_view line) {
    Strings fields{cat("MESSAGE=", trim(line)), "SYSLOG_IDENTIFIER=devs-sandbox", "PRIORITY=6"};
    const auto parsed = boost::json::parse(line);
    for (const auto& [key, value] : parsed.as_object()) {
        std::string name = "DEVS_";
        for (const char letter : key) name += cat(letter >= 'A' && letter <= 'Z' ? "_" : "", letter);
        const auto text = value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value);
        fields.push_back(cat(to_upper(name), '=', printable(text)));
    }
    send_to_journal(fields);
}

}  // namespace

std::uint64_t now_ms() {
    const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

Event& Event::with(std::string_view key, std::string_view text) {
    return text.empty() ? *this : with_json(key, in_quotes(text));
}

Event& Event::with(std::string_view key, std::uint64_t number) {
    return with_json(key, std::to_string(number));
}

Event& Event::with_json(std::string_view key, std::string_view json) {
    fields_.reserve(usual_size);
    fields_.append(",\"").append(key).append("\":").append(json);
    return *this;
}

Event& Event::with_bytes(std::uint64_t sent, std::uint64_t received) {
    bytes_ = {sent, received};
    return *this;
}

AuditLog::AuditLog(Fd file, std::string session_id, std::uint64_t size_bound)
    : file_(std::move(file)),
      session_id_(std::move(session_id)),
      size_bound_(size_bound),
      journal_(logs_to_journal()) {}

bool AuditLog::write(const Event& event, std::uint64_t count) {
    auto line = cat("{\"event\":\"", event.name_, "\",\"timestampMs\":", now_ms(), ",\"sessionId\":\"", session_id_,
                    '"', event.fields_);
    if (event.bytes_) line += cat(",\"bytesSent\":", event.bytes_->first, ",\"bytesReceived\":", event.bytes_->second);
    line += count == 1 ? "}\n" : cat(",\"count\":", count, "}\n");
    if (torn_) line.insert(0, 1, '\n');
    const auto written = ::write(file_.get(), line.data(), line.size());
    if (written > 0) torn_ = line[written - 1] != '\n';
    if (written != std::ssize(line)) {
        failure_ = std::strerror(written < 0 ? errno : ENOSPC);
        return false;
    }
    failure_.clear();
    size_ += line.size();
    if (journal_) copy_to_journal(line);
    return true;
}

bool AuditLog::fold_in(const Event& event, bool keep_on_failure) {
    const std::scoped_lock lock(mutex_);
    if (!flush_due_ && request_flush_ && size_ < size_bound_) {
        flush_due_ = true;
        request_flush_();
    }
    if (!failure_.empty()) write_folded();  // There may be room again.
    auto key = cat(event.name_, event.fields_);
    auto entry = folded_.find(key);
    if (entry == folded_.end()) {
        const bool has_room = kinds_held_[event.name_] < max_kinds_held;
        const bool written = (has_room || size_ < size_bound_) && write(event, 1);
        Event kept(event.name_);
        if (has_room) {
            kept.fields_ = event.fields_;
            ++kinds_held_[event.name_];
        } else {
            key = cat(event.name_, kept.with("host", "(other)").fields_);
        }
        entry = folded_.try_emplace(std::move(key), std::move(kept)).first;
        if (written) return true;
    }
    if (!failure_.empty() && !keep_on_failure) return false;
    auto& [sum, count] = entry->second;
    ++count;
    if (event.bytes_) {
        const auto [sent, received] = sum.bytes_.value_or(std::pair(0, 0));
        sum.with_bytes(sent + event.bytes_->first, received + event.bytes_->second);
    }
    return failure_.empty();
}

bool AuditLog::record_unfolded(const Event& event) {
    const std::scoped_lock lock(mutex_);
    return write(event, 1);
}

void AuditLog::write_folded() {
    for (auto entry = folded_.begin(); entry != folded_.end(); entry = folded_.erase(entry)) {
        if (entry->second.count != 0 && !write(entry->second.event, entry->second.count)) return;
    }
    kinds_held_.clear();
}

void AuditLog::on_flush_due(std::function<void()> request) {
    const std::scoped_lock lock(mutex_);
    request_flush_ = std::move(request);
}

void AuditLog::flush() {
    const std::scoped_lock lock(mutex_);
    flush_due_ = false;
    if (size_ < size_bound_) write_folded();
}

void AuditLog::close(const Event& last) {
    const std::scoped_lock lock(mutex_);
    write_folded();
    write(last, 1);
}

std::string AuditLog::failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
}

std::uint64_t AuditLog::size() const {
    const std::scoped_lock lock(mutex_);
    return size_;
}

}  // namespace devs
