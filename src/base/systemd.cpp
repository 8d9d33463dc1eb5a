#include "base/systemd.hpp"

#include <systemd/sd-bus.h>
#include <systemd/sd-daemon.h>
#define SD_JOURNAL_SUPPRESS_LOCATION  // Or sd_journal_sendv is a macro.
#include <systemd/sd-journal.h>

#include "base/error.hpp"
#include "base/on_demand.hpp"
#include "base/user.hpp"

namespace devs {
namespace {

constexpr const char* service = "org.freedesktop.systemd1";
constexpr const char* manager_path = "/org/freedesktop/systemd1";
constexpr const char* manager_interface = "org.freedesktop.systemd1.Manager";
constexpr std::uint64_t patience_microseconds = 25'000'000;  // As long as sd-bus waits for a reply.

constexpr LibraryOnDemand libsystemd{"libsystemd.so.0", "libsystemd0"};
DEVS_ON_DEMAND(libsystemd, sd_bus_call_method);
DEVS_ON_DEMAND(libsystemd, sd_bus_close_unref);
DEVS_ON_DEMAND(libsystemd, sd_bus_get_property_trivial);
DEVS_ON_DEMAND(libsystemd, sd_bus_match_signal);
DEVS_ON_DEMAND(libsystemd, sd_bus_message_read);
DEVS_ON_DEMAND(libsystemd, sd_bus_open_system);
DEVS_ON_DEMAND(libsystemd, sd_bus_open_user);
DEVS_ON_DEMAND(libsystemd, sd_bus_process);
DEVS_ON_DEMAND(libsystemd, sd_bus_wait);
DEVS_ON_DEMAND(libsystemd, sd_journal_sendv);
DEVS_ON_DEMAND(libsystemd, sd_notify);

// libsystemd reports failure as a negative errno.
int checked(int result, std::string_view action) {
    if (result < 0) fail_with(-result, action);
    return result;
}

using Bus = Owned<sd_bus, sd_bus_close_unref>;

Bus open_user_bus() {
    sd_bus* bus = nullptr;
    checked(sd_bus_open_user(&bus), "reach your user's systemd over D-Bus");
    return Bus(bus);
}

Bus open_system_bus() {
    sd_bus* bus = nullptr;
    checked(sd_bus_open_system(&bus), "reach systemd over D-Bus");
    return Bus(bus);
}

struct Job {
    std::string unit;
    std::optional<std::string> result;
};

int note_finished_job(sd_bus_message* signal, void* awaited, sd_bus_error* /*error*/) {
    auto& job = *static_cast<Job*>(awaited);
    const char* unit = nullptr;
    const char* result = nullptr;
    if (sd_bus_message_read(signal, "uoss", nullptr, nullptr, &unit, &result) > 0 && job.unit == unit) {
        job.result = result;
    }
    return 0;
}

}  // namespace

void notify_systemd(const std::string& state) {
    if (variable("NOTIFY_SOCKET")) sd_notify(0, state.c_str());
}

bool logs_to_journal() {
    const auto stream = variable("JOURNAL_STREAM");
    struct stat status{};
    return stream && ::fstat(STDERR_FILENO, &status) == 0 && *stream == cat(status.st_dev, ':', status.st_ino);
}

void send_to_journal(const Strings& fields) {
    std::vector<iovec> pieces;
    pieces.reserve(fields.size());
    for (const auto& field : fields) pieces.push_back({const_cast<char*>(field.data()), field.size()});
    sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size()));
}

bool own_user_unit_delegates(const std::string& kind) {
    int delegates = 0;
    checked(sd_bus_get_property_trivial(open_user_bus().get(), service, cat(manager_path, "/unit/self").c_str(),
                                        cat(service, '.', kind).c_str(), "Delegate", nullptr, 'b', &delegates),
            "ask systemd about this process's unit");
    return delegates != 0;
}

void start_delegated_scope(const std::string& name, const std::string& description, pid_t process) {
    const auto action = cat("have systemd start ", name);
    Job job{name};
    const auto bus = ::geteuid() == 0 ? open_system_bus() : open_user_bus();
    checked(sd_bus_match_signal(bus.get(), nullptr, service, manager_path, manager_interface, "JobRemoved",
                                note_finished_job, &job),
            action);
    // With Delegate=, systemd also lets a unit live on after a kill for memory.
    checked(sd_bus_call_method(bus.get(), service, manager_path, manager_interface, "StartTransientUnit", nullptr,
                               nullptr, "ssa(sv)a(sa(sv))", name.c_str(), "fail", 4,  //
                               "Description", "s", description.c_str(),               //
                               "PIDs", "au", 1, static_cast<std::uint32_t>(process),  //
                               "Delegate", "b", 1,                                    //
                               "CollectMode", "s", "inactive-or-failed", 0),
            action);
    while (!job.result) {
        if (checked(sd_bus_process(bus.get(), nullptr), action) > 0) continue;
        if (checked(sd_bus_wait(bus.get(), patience_microseconds), action) == 0) fail_with(ETIMEDOUT, action);
    }
    if (*job.result != "done") fail("cannot ", action, ": the job ended as ", *job.result);
}

}  // namespace devs
