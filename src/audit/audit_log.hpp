// JSON lines. The first of a kind is written before the action it records; its repeats are folded
// into one line with a `count` at the next flush. Past the size bound they are folded until the end.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "base/files.hpp"

namespace devs {

class Event {
public:
    explicit Event(std::string_view name) : name_(name) {}

    // Empty text adds no field.
    Event& with(std::string_view key, std::string_view text);
    Event& with(std::string_view key, std::uint64_t number);
    Event& with_json(std::string_view key, std::string_view json);
    Event& with_bytes(std::uint64_t sent, std::uint64_t received);  // Summed when folded.

private:
    friend class AuditLog;
    std::string_view name_;
    std::string fields_;  // `,"key":value` for each.
    std::optional<std::pair<std::uint64_t, std::uint64_t>> bytes_;
};

// Safe to use from any thread.
class AuditLog {
public:
    static constexpr std::uint64_t default_size_bound = 16 << 20;

    AuditLog(Fd file, std::string session_id, std::uint64_t size_bound = default_size_bound);

    // False where the line could not be written; it is then kept for the next flush.
    bool record(const Event& event) { return fold_in(event, true); }
    // For what happens only if it is recorded: a line that could not be written is dropped.
    bool record_intent(const Event& event) { return fold_in(event, false); }
    bool record_unfolded(const Event& event);

    // `request` is called when a flush becomes due, and should have `flush` called a second later.
    void on_flush_due(std::function<void()> request);
    void flush();
    void close(const Event& last);

    std::string failure() const;  // Why the last write failed.
    std::uint64_t size() const;
    Path path() const { return cat("/proc/self/fd/", file_.get()); }  // For reading it back.

private:
    struct Folded {
        Event event;
        std::uint64_t count = 0;
    };

    bool fold_in(const Event& event, bool keep_on_failure);
    bool write(const Event& event, std::uint64_t count);
    void write_folded();

    mutable std::mutex mutex_;
    Fd file_;
    std::string session_id_;
    std::uint64_t size_bound_;
    std::uint64_t size_ = 0;
    bool journal_;
    bool torn_ = false;
    std::string failure_;
    std::unordered_map<std::string, Folded> folded_;
    std::unordered_map<std::string_view, std::size_t> kinds_held_;
    std::function<void()> request_flush_;
    bool flush_due_ = false;
};

std::uint64_t now_ms();

}  // namespace devs
