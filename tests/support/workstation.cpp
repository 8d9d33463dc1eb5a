#include "support/workstation.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.hpp"

namespace devs::test {
namespace {

void mount_empty(const Path& folder, const std::string& options) {
    check(mount("test", folder.c_str(), "tmpfs", 0, options.c_str()), "cover ", folder);
}

void give(const Path& path, User owner) {
    const auto id = static_cast<uid_t>(owner);
    check(lchown(path.c_str(), id, id), "give away ", path);
}

void make_folders_for(const Path& folder, User owner) {
    if (fs::exists(folder)) return;
    make_folders_for(folder.parent_path(), owner);
    fs::create_directory(folder);
    give(folder, owner);
}

// nginx logs a request after its reply, and gets to ours after that.
void let_nginx_catch_up() {
    sockaddr_un address{AF_UNIX};
    (network_folder / "nginx.sock").native().copy(address.sun_path, sizeof address.sun_path - 1);
    const Fd peer(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    check(connect(peer.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "reach nginx");
    write_all(peer.get(), "GET / HTTP/1.0\r\n\r\n", "nginx");
    read_all(peer.get(), "nginx");
}

Strings sandboxed(const Strings& run_options, const std::string& script) {
    return Strings{product, "run"} + run_options + Strings{"--", "sh", "-c", script};
}

}  // namespace

Path tools_folder() {
    const char* chosen = getenv("DEVS_SANDBOX_TOOLS");
    return chosen && *chosen ? chosen : "/var/tmp/devs-sandbox-tools";
}

Strings operator+(Strings left, const Strings& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

testing::Matcher<const Outcome&> Exits(int status) {
    return testing::Field("status", &Outcome::status, status);
}

testing::Matcher<const Outcome&> Fails() {
    return testing::Field("status", &Outcome::status, Not(testing::AnyOfArray({0, 125, 126, 127, 255})));
}

testing::Matcher<const Outcome&> Prints(const testing::Matcher<const std::string&>& out) {
    return AllOf(Exits(0), Out(out));
}

testing::Matcher<const Outcome&> Out(const testing::Matcher<const std::string&>& out) {
    return testing::Field("stdout", &Outcome::out, out);
}

testing::Matcher<const Outcome&> Err(const testing::Matcher<const std::string&>& err) {
    return testing::Field("stderr", &Outcome::err, err);
}

void PrintTo(User user, std::ostream* stream) {
    *stream << (user == User::root ? "Root" : "OrdinaryUser");
}

Workstation::Workstation() : first_mounts_(open_file("/proc/self/ns/mnt", O_RDONLY)) {
    check(unshare(CLONE_NEWNS), "make a mount namespace");
    mount_empty("/home", "mode=755");
    mount_empty("/root", "mode=700");
    mount_empty("/run/user/0", "mode=700");
    mount_empty("/run/user/1000", "mode=700,uid=1000,gid=1000");
    mount_empty(scratch, "mode=777");
    let_nginx_catch_up();
    for (const char* log : {"dns.log", "http.log"}) fs::resize_file(network_folder / log, 0);
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view text = *entry;
        const auto name = text.substr(0, text.find('='));
        if (name == "PATH" || name == "LANG" || name == "NODE_EXTRA_CA_CERTS" || name.ends_with("SAN_OPTIONS")) {
            env.emplace(name, text.substr(name.size() + 1));
        }
    }
    env["TERM"] = "xterm";
    become(User::ordinary);
}

Workstation::~Workstation() {
    servers_.clear();
    if (changed_dns_) {
        EXPECT_NO_THROW(set_dns_records(""));
    }
    // setns refuses while a thread shares our root folder.
    EXPECT_EQ(unshare(CLONE_FS), 0);
    EXPECT_EQ(setns(first_mounts_.get(), CLONE_NEWNS), 0);
}

void Workstation::become(User who) {
    user = who;
    home = who == User::root ? "/root" : "/home/tester";
    project = home / "project";
    make_folders_for(project, who);
    env["HOME"] = home;
    env["USER"] = env["LOGNAME"] = home.filename();
    env["XDG_RUNTIME_DIR"] = cat("/run/user/", static_cast<int>(who));
}

Process Workstation::start(const Strings& argv, Options options) {
    options.env.insert(env.begin(), env.end());
    options.cwd = options.cwd.empty() ? project : project / options.cwd;
    options.user = options.user.value_or(user);
    return {argv, options};
}

Outcome Workstation::run(const Strings& argv, const Options& options) {
    return start(argv, options).wait();
}

Outcome Workstation::devs(const Strings& arguments, const Options& options) {
    return run(Strings{product} + arguments, options);
}

Outcome Workstation::inside(const Strings& run_options, const std::string& script, const Options& options) {
    return run(sandboxed(run_options, script), options);
}

Process Workstation::start_inside(const Strings& run_options, const std::string& script, const Options& options) {
    return start(sandboxed(run_options, script), options);
}

Outcome Workstation::outside(const std::string& script, const Options& options) {
    return run({"sh", "-c", script}, options);
}

std::string Workstation::must(const std::string& script, const Options& options) {
    const auto outcome = run({"sh", "-ec", script}, options);
    if (outcome.status != 0) fail("set-up failed: ", script, "\n", testing::PrintToString(outcome));
    return outcome.out;
}

Process& Workstation::serve(Side side, const std::string& endpoint, const Strings& argv, Options options) {
    options.side = side;
    options.user = options.user.value_or(User::root);
    const auto listening = [&] {
        return contains(run({"ss", "-Hltn"}, {.cwd = "/", .side = side}).out, cat(" ", endpoint, " "));
    };
    // The children of an earlier test's server may still be dying.
    if (!eventually([&] { return !listening(); })) fail(endpoint, " is in use");
    auto& server = servers_.emplace_back(start(argv, options));
    if (!eventually([&] { return !server.running() || listening(); }) || !server.running()) {
        fail(argv[0], " does not listen on ", endpoint, ": ", testing::PrintToString(server.so_far()));
    }
    return server;
}

Path Workstation::write(const Path& path, std::string_view content, mode_t mode) {
    auto file = project / path;
    make_folders_for(file.parent_path(), user);
    write_all(open_file(file, O_WRONLY | O_CREAT | O_TRUNC).get(), content, file);
    give(file, user);
    check(chmod(file.c_str(), mode), "set the mode of ", file);
    return file;
}

std::string Workstation::read(const Path& path) const {
    return read_file(project / path);
}

void Workstation::use_copy_of(const Path& folder) {
    // The new mount leaves the shell's working folder on the original.
    must(
        cat("mount -t tmpfs -o mode=755 test ", shell_word(folder.native()), "; cp -a . ", shell_word(folder.native())),
        {.cwd = folder, .user = User::root});
}

void Workstation::use_empty(const Path& folder) {
    const auto permissions = fs::status(folder).permissions();
    mount_empty(folder, "");
    fs::permissions(folder, permissions);
}

void Workstation::install_program(const Path& file) {
    replace_file(product.parent_path() / file.filename(), read_file(file), 0755);
}

void Workstation::set_dns_records(const std::string& records) {
    changed_dns_ = true;
    replace_file(network_folder / "zone", cat(read_file(source_folder / "tools/private-network.d/zone"), records, "\n"),
                 0644);
    const auto reply = run({"unbound-control", "-c", network_folder / "unbound.conf", "auth_zone_reload", "."},
                           {.cwd = "/", .user = User::root});
    if (reply.out != "ok\n") fail("cannot load the DNS records: ", reply.out, reply.err, dns_log());
}

std::string Workstation::dns_log() {
    return read_file(network_folder / "dns.log");
}

std::string Workstation::http_log() {
    let_nginx_catch_up();
    return read_file(network_folder / "http.log");
}

AuditLog Workstation::audit_log() const {
    const auto state = env.contains("XDG_STATE_HOME") ? Path(env.at("XDG_STATE_HOME")) : home / ".local/state";
    const auto folder = state / "devs-sandbox/logs";
    const auto names = names_in(folder);
    if (names.empty()) fail("no audit log in ", folder);
    return AuditLog::read(folder / *std::max_element(names.begin(), names.end()));
}

}  // namespace devs::test
