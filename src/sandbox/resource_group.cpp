// The groups, below either our own cgroup or a scope that systemd makes for init:
//
//   DELEGATED/
//     devs-sandbox.callers/   whatever was in DELEGATED, since a group that hands out controllers must be empty
//     devs-sandbox-ID/        the limits
//       workload/             init. A cgroup namespace made inside starts here, below the limits' files.
#include "sandbox/resource_group.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/systemd.hpp"

namespace devs {
namespace {

constexpr const char* cgroup_root = "/sys/fs/cgroup";
constexpr const char* callers = "devs-sandbox.callers";
constexpr const char* limited_prefix = "devs-sandbox-";
constexpr const char* workload = "workload";

Path group_of(pid_t process) {
    const auto memberships = read_file(cat("/proc/", process, "/cgroup"));
    for (const auto line : lines(memberships)) {
        if (line.starts_with("0::/")) return tidy(line.substr(4), cgroup_root);
    }
    fail("process ", process, " is in no cgroup v2 group");
}

bool offers(const Path& group, std::string_view controller) {
    const auto controllers = read_file(group / "cgroup.controllers");
    return std::ranges::count(split(controllers, " \n"), controller) > 0;
}

// systemd takes back, at any time, the controllers of a unit that it has not delegated.
bool is_delegated(const Path& group) {
    if (::access((group / "cgroup.subtree_control").c_str(), W_OK) != 0) return false;
    const auto kind = group.extension();
    if (kind != ".service" && kind != ".scope") return true;
    // All the units of a user's systemd are writable, and not every version marks those it delegates.
    if (contains(group.native(), "/user@")) return own_user_unit_delegates(kind == ".scope" ? "Scope" : "Service");
    return ::geteuid() != 0 || ::getxattr(group.c_str(), "trusted.delegate", nullptr, 0) > 0;
}

Path obtain_delegated_group(const Strings& controllers, pid_t init, const std::string& session_id) {
    if (!status_of(Path(cgroup_root) / "cgroup.controllers")) {
        fail(cgroup_root, " is not cgroup v2; boot with systemd.unified_cgroup_hierarchy=1");
    }
    const auto missing_in = [&](const Path& group) {
        return std::ranges::find_if(controllers, [&](const auto& name) { return !offers(group, name); });
    };
    auto own = group_of(::getpid());
    if (own.filename() == callers) own = own.parent_path();
    const auto scope = cat(limited_prefix, session_id, ".scope");
    try {
        if (is_delegated(own) && missing_in(own) == controllers.end()) return own;
        start_delegated_scope(scope, cat("devs-sandbox session ", session_id), init);
    } catch (const Error& error) {
        fail(error.what(), "; run in a login session that has a user's systemd (packages libpam-systemd and ",
             "dbus-user-session), or in a cgroup v2 group that is delegated to you, such as a unit with Delegate=yes");
    }
    auto group = group_of(init);
    if (group.filename() != scope) fail("systemd did not move the sandbox into ", scope);
    if (const auto missing = missing_in(group); missing != controllers.end()) {
        fail("systemd does not delegate the cgroup v2 controller \"", *missing,
             "\"; set Delegate=cpu memory pids with `systemctl edit user@.service`, then log in again");
    }
    return group;
}

// Several runs may share one delegated group.
Fd lock(const Path& group) {
    auto folder = open_file(group, O_RDONLY | O_DIRECTORY);
    check(::flock(folder.get(), LOCK_EX), "lock ", group);
    return folder;
}

// Goes round again for those that were forked meanwhile.
void move_processes(const Path& from, const Path& to) {
    for (int round = 0; round < 100; ++round) {
        const auto processes = read_file(from / "cgroup.procs");
        if (processes.empty()) return;
        for (const auto process : lines(processes)) {
            try {
                write_file(to / "cgroup.procs", process);
            } catch (const Error& error) {
                if (error.code() != ESRCH) throw;
            }
        }
    }
}

void hand_out(const Path& delegated, const Strings& controllers) {
    // The root of the whole hierarchy, which alone has no type, may keep its processes.
    if (status_of(delegated / "cgroup.type")) {
        make_folders(delegated / callers);
        move_processes(delegated, delegated / callers);
    }
    write_file(delegated / "cgroup.subtree_control", cat('+', join(controllers, " +")));
}

// Also removes what killed supervisors left. The kernel refuses to remove a group that is in use.
void take_back(const Path& delegated) {
    Strings remaining;
    for (const auto& name : names_in(delegated)) {
        const auto group = delegated / name;
        if (name.starts_with(limited_prefix) && !group.has_extension()) {
            ::rmdir((group / workload).c_str());
            ::rmdir(group.c_str());
        }
        if (is_folder(group)) remaining.push_back(name);
    }
    if (remaining != Strings{callers}) return;
    const auto handed_out = read_file(delegated / "cgroup.subtree_control");
    for (const auto name : split(handed_out, " \n")) write_file(delegated / "cgroup.subtree_control", cat('-', name));
    move_processes(delegated / callers, delegated);
    ::rmdir((delegated / callers).c_str());
}

void set(const Path& file, const std::string& value) {
    write_file(file, value);
    if (trim(read_file(file)) != value) fail("the kernel did not keep ", value, " in ", file);
}

void limit_memory(const Path& group, std::uint64_t bytes) {
    const auto page = static_cast<std::uint64_t>(::getpagesize());
    set(group / "memory.max", cat(std::min<std::uint64_t>(bytes, 1ULL << 62) / page * page));
    if (status_of(group / "memory.swap.max")) {
        set(group / "memory.swap.max", "0");
    } else if (lines(read_if_present("/proc/swaps").value_or("")).size() > 1) {
        fail("this kernel does not count swap; boot with swapaccount=1, or turn swap off");
    }
}

void limit_cpu(const Path& group, double cpus) {
    constexpr long period_microseconds = 100'000;
    if (cpus < 0.01) fail("the kernel's smallest share is 0.01 of a CPU; ask for that or more");
    set(group / "cpu.max", cat(std::lround(std::min(cpus, 1e6) * period_microseconds), ' ', period_microseconds));
}

constexpr const char* memory_events = "memory.events";  // Counts for the groups below too.

void limit_pids(const Path& group, std::uint64_t pids) {
    constexpr std::uint64_t most_the_kernel_has = 1 << 22;
    set(group / "pids.max", cat(std::min(pids, most_the_kernel_has)));
}

}  // namespace

std::optional<std::uint64_t> memory_kills_in(const Path& file) {
    try {
        const auto events = read_file(file);
        constexpr std::string_view key = "oom_kill ";
        for (const auto line : lines(events)) {
            if (line.starts_with(key)) return parse_number(line.substr(key.size()));
        }
        return 0;
    } catch (const Error&) {
        return std::nullopt;
    }
}

ResourceGroup::ResourceGroup(const Limits& limits, pid_t init, const std::string& session_id) {
    try {
        enter(limits, init, session_id);
    } catch (const Error& error) {
        release();
        if (limits.memory_bytes) fail("cannot enforce --memory: ", error.what());
        if (limits.cpus) fail("cannot enforce --cpus: ", error.what());
    }
}

ResourceGroup::~ResourceGroup() {
    release();
}

void ResourceGroup::enter(const Limits& limits, pid_t init, const std::string& session_id) {
    Strings controllers;
    if (limits.memory_bytes) controllers.emplace_back("memory");
    if (limits.cpus) controllers.emplace_back("cpu");
    delegated_ = obtain_delegated_group(controllers.empty() ? Strings{"pids"} : controllers, init, session_id);
    const bool with_pids = limits.pids && offers(delegated_, "pids");
    if (with_pids) controllers.emplace_back("pids");

    const auto held = lock(delegated_);
    hand_out(delegated_, controllers);
    const auto group = delegated_ / cat(limited_prefix, session_id);
    make_folders(group / workload);
    set(group / "cgroup.max.descendants", "1");  // Groups made from inside could not be cleaned up in bounded time.
    if (limits.memory_bytes) limit_memory(group, *limits.memory_bytes);
    if (limits.cpus) limit_cpu(group, *limits.cpus);
    if (with_pids) limit_pids(group, *limits.pids);
    earlier_kills_nearby_ = memory_kills_in(delegated_.parent_path() / memory_events).value_or(0);
    write_file(group / workload / "cgroup.procs", cat(init));
    limited_ = group;
    limits_pids_ = with_pids;
}

void ResourceGroup::release() noexcept {
    if (delegated_.empty()) return;
    try {
        const auto held = lock(delegated_);
        take_back(delegated_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): systemd was first to remove its scope.
    }
}

std::uint64_t ResourceGroup::memory_kills() const {
    if (limited_.empty()) return 0;
    if (const auto kills = memory_kills_in(limited_ / memory_events)) return *kills;
    // Init has died and systemd has removed the scope, but the slice above it still counts what happened there.
    return memory_kills_in(delegated_.parent_path() / memory_events).value_or(earlier_kills_nearby_) -
           earlier_kills_nearby_;
}

}  // namespace devs
