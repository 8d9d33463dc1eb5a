#include "view/system.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <set>

#include "base/user.hpp"
#include "sandbox/launcher.hpp"

namespace devs {
namespace {

using Kind = Mount::Kind;

void add_devices(View& view) {
    view.put("/dev", {Kind::frame});
    for (const Path name : {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}) {
        view.put(name, {.kind = Kind::device, .source = name, .optional = true});
    }
    view.put("/dev/pts", {Kind::terminals});
    view.put("/dev/ptmx", {Kind::symlink, "pts/ptmx"});
    view.put("/dev/shm", {Kind::temporary});
    view.put("/dev/fd", {Kind::symlink, "/proc/self/fd"});
    view.put("/dev/stdin", {Kind::symlink, "/proc/self/fd/0"});
    view.put("/dev/stdout", {Kind::symlink, "/proc/self/fd/1"});
    view.put("/dev/stderr", {Kind::symlink, "/proc/self/fd/2"});
}

void add_proc(View& view, bool nested) {
    view.put("/proc", {Kind::proc});
    // The kernel lets a nested sandbox mount its own /proc only beside one that is wholly uncovered.
    if (nested) view.put(generated_folder / "proc", {Kind::proc});
    view.put("/proc/sys", {Kind::read_only});
    if (::getuid() != 0) return;
    // Root owns these, and needs no capability to write or read them.
    for (const auto& name : names_in("/proc")) {
        const Path entry = "/proc/" + name;
        const auto status = parse_number(name) ? std::nullopt : status_of(entry);
        if (!status || S_ISLNK(status->st_mode)) continue;
        if (S_ISREG(status->st_mode) && (status->st_mode & S_IROTH) == 0) {
            view.put(entry, {.kind = Kind::file, .name = "blank", .optional = true});
        } else if (S_ISDIR(status->st_mode) || (status->st_mode & S_IWUSR) != 0) {
            view.put(entry, {.kind = Kind::read_only, .optional = true});
        }
    }
}

void hide_what_only_root_reads(View& view, const Path& folder) {
    const Owned<DIR, ::closedir> listing(::opendir(folder.c_str()));
    while (const auto* entry = listing ? ::readdir(listing.get()) : nullptr) {
        const std::string_view name = entry->d_name;
        struct stat status{};
        if (entry->d_type == DT_LNK || name == "." || name == ".." ||
            ::fstatat(::dirfd(listing.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            continue;
        }
        if ((status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH)) == 0) {
            view.hide(folder / name, false);
        } else if (S_ISDIR(status.st_mode)) {
            hide_what_only_root_reads(view, folder / name);
        }
    }
}

// An account from LDAP or sssd is not in the file, and ssh refuses to run for an unknown user.
void add_own_account(View& view, const Path& home) {
    const auto accounts = read_if_present("/etc/passwd").value_or("");
    if (contains(accounts, cat(":x:", ::getuid(), ':'))) return;
    auto name = variable("USER").value_or("user");
    if (name.find_first_of(":\n") != std::string::npos) name = "user";
    const auto folder = home.native().find_first_of(":\n") == std::string::npos ? home : "/";
    view.replace("/etc/passwd",
                 cat(trim(accounts), '\n', name, ":x:", ::getuid(), ':', ::getgid(), "::", folder, ":/bin/sh\n"));
}

// Root's files seem to be nobody's inside, and ssh refuses to include such a file.
void copy_ssh_settings(View& view) {
    const Path folder = "/etc/ssh/ssh_config.d";
    if (::getuid() == 0) return;
    for (const auto& name : names_in(folder)) {
        if (auto content = read_if_present(folder / name)) {
            view.replace(view.trace(folder).real / name, *std::move(content));
        }
    }
}

}  // namespace

void add_own_files(View& view, const Address& resolver, Duration dns_timeout) {
    view.put("/tmp", {Kind::temporary});
    view.put(generated_folder, {Kind::frame});
    view.put(empty_folder, {Kind::frame});
    view.put(generated_folder / "blank", {.kind = Kind::file, .name = "blank"});
    // A client should hear our SERVFAIL before it gives up by itself.
    const auto patience = std::min<long>(dns_timeout.count() / 1000 + 2, 30);
    view.replace("/etc/resolv.conf", cat("nameserver ", resolver.text(), "\noptions timeout:", patience, '\n'));
    view.replace("/etc/hosts", cat("127.0.0.1 localhost ", sandbox_host_name, "\n::1 localhost ip6-localhost\n"));
}

void add_system(View& view, const SystemOptions& options) {
    view.put("/run", {.kind = Kind::temporary, .mode = 0755});
    view.put("/var/tmp", {Kind::temporary});
    view.put("/var/run", {Kind::symlink, "../run"});
    add_devices(view);
    add_proc(view, options.nested);
    for (const char* folder : {"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
                               "/nix/store", "/gnu/store", "/snap", "/var/lib/dpkg", "/var/lib/apt", "/var/lib/rpm",
                               "/var/lib/ca-certificates", "/var/cache/fontconfig"}) {
        view.offer(folder);
    }
    // Runtimes size their thread pools and heaps from these.
    if (options.whole_sys) view.offer("/sys");
    for (const char* folder : {"/sys/devices/system", "/sys/kernel/mm", "/sys/fs/cgroup"}) view.offer(folder);

    view.replace("/etc/nsswitch.conf",
                 "passwd: files\ngroup: files\nhosts: files dns\nnetworks: files\nprotocols: files\nservices: files\n");
    add_own_account(view, options.home);
    copy_ssh_settings(view);
    if (::getuid() == 0) hide_what_only_root_reads(view, "/etc");
}

void mask_host_sockets(View& view, const Paths& found) {
    const auto table = read_file("/proc/net/unix");
    std::set<std::string_view> paths;
    for (const auto line : lines(table)) {
        if (const auto start = line.find(" /"); start != std::string_view::npos) paths.insert(line.substr(start + 1));
    }
    for (const auto& path : found) paths.insert(path.native());
    for (const auto path : paths) {
        const auto real = view.trace(path).real;
        const auto status = view.shows(real) ? status_of(real) : std::nullopt;
        if (status && S_ISSOCK(status->st_mode) && view.holder(real)->second.kind != Mount::Kind::socket) {
            view.hide(real, false);
        }
    }
}

}  // namespace devs
