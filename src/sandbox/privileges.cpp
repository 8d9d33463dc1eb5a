#include "sandbox/privileges.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/securebits.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/error.hpp"

namespace devs {
namespace {

// From Landlock's second and ninth versions, which older headers lack.
constexpr std::uint64_t access_refer = 1U << 13U;
constexpr std::uint64_t access_resolve_unix = 1U << 16U;

void allow_beneath(int ruleset, const Path& path, std::uint64_t access) {
    const auto place = open_file(path, O_PATH);
    const landlock_path_beneath_attr rule{.allowed_access = access, .parent_fd = place.get()};
    check(::syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0), "add a Landlock rule for ",
          path);
}

}  // namespace

void map_identity(uid_t user, gid_t group) {
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", cat(user, ' ', user, " 1"));
    write_file("/proc/self/gid_map", cat(group, ' ', group, " 1"));
}

void drop_privileges() {
    constexpr unsigned locked = SECBIT_NOROOT | SECBIT_NOROOT_LOCKED | SECBIT_NO_SETUID_FIXUP |
                                SECBIT_NO_SETUID_FIXUP_LOCKED | SECBIT_KEEP_CAPS_LOCKED | SECBIT_NO_CAP_AMBIENT_RAISE |
                                SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED;
    check(cap_reset_ambient(), "drop ambient capabilities");
    check(cap_set_secbits(locked), "lock the securebits");
    for (cap_value_t each = 0; each < cap_max_bits(); ++each) check(cap_drop_bound(each), "drop the bounding set");
    const Owned<std::remove_pointer_t<cap_t>, cap_free> none(cap_init());
    check(cap_set_proc(none.get()), "drop capabilities");
    check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
}

bool landlock_guards_sockets() {
    const auto version = ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < 0 && errno != ENOSYS && errno != EOPNOTSUPP) fail_with(errno, "ask for Landlock's version");
    return version >= 9;
}

void restrict_sockets(const Paths& allowed) {
    if (!landlock_guards_sockets()) return;
    // Any ruleset forbids moving files between folders, unless it handles and grants that too.
    const landlock_ruleset_attr handled{.handled_access_fs = access_refer | access_resolve_unix};
    const Fd ruleset(
        check(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), "make a Landlock ruleset"));
    allow_beneath(ruleset.get(), "/", access_refer);
    for (const auto& socket : allowed) allow_beneath(ruleset.get(), socket, access_resolve_unix);
    check(::syscall(SYS_landlock_restrict_self, ruleset.get(), 0), "enforce the Landlock ruleset");
}

}  // namespace devs
