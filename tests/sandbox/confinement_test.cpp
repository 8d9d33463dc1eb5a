// What the command cannot do or learn: privileges, system calls, other processes, variables and host sockets.
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.hpp"
#include "support/workstation.hpp"

namespace devs::test {
namespace {

class Confinement : public WorkstationOfEitherUser {
protected:
    Confinement() { install_program(program_folder / "syscalls"); }

    // The arguments are mostly invalid, so the kernel's own answer differs from the filter's and nothing happens.
    void expect_filtered(const std::string& mode, const Strings& calls, const Strings& answers) {
        std::string script;
        for (const auto& call : calls) script += cat("syscalls ", mode, ' ', call, '\n');
        const auto unfiltered = must(script, {.user = User::root});
        const auto filtered = inside({}, script);
        ASSERT_EQ(lines(filtered.out).size(), calls.size()) << filtered;
        for (std::size_t at = 0; at < calls.size(); ++at) {
            EXPECT_THAT(cat(lines(filtered.out)[at]), testing::AnyOfArray(answers)) << calls[at];
            EXPECT_NE(lines(filtered.out)[at], lines(unfiltered)[at]) << calls[at];
        }
    }

    void expect_filter_complete(const std::string& mode) {
        expect_filtered(
            mode,
            {"unshare 0x10000000", "clone 0x10000200", "mount", "umount2", "pivot_root", "open_tree -1",
             "move_mount -1", "fsopen", "mount_setattr -1 0 -1", "keyctl 9999", "add_key", "request_key", "bpf 9999",
             "perf_event_open 0 0 0 0 -1", "userfaultfd -1", "ioctl 0 0x5412", "ioctl 0 0x541c", "ioctl 0 0x100005412"},
            {"EPERM"});
        expect_filtered(mode, {"io_uring_setup", "clone3"}, {"ENOSYS"});
        // AF_KEY, AF_PACKET, AF_BLUETOOTH, AF_ALG and AF_VSOCK, the last also with bits that the kernel ignores.
        expect_filtered(
            mode,
            {"socket 15 -1", "socket 17 -1", "socket 31 -1", "socket 38 -1", "socket 40 -1", "socket 0x100000028 -1"},
            {"EPERM", "EAFNOSUPPORT"});
        EXPECT_THAT(inside({}, cat("for family in 1 2 10 16; do syscalls ", mode, " socket $family 2; done")),
                    Prints("ok\nok\nok\nok\n"));
    }
};
FOR_BOTH_USERS(Confinement);

TEST_P(Confinement, CommandHasTheCallersIdentityAndNoCapability) {
    const std::string identity = "id -u; id -g; id -un; touch mine; stat -c %u mine";
    EXPECT_THAT(inside({}, identity), Prints(must(identity)));
    for (const std::string process : {"self", "1"}) {
        EXPECT_THAT(inside({}, cat("grep -Ec '^(Cap...:.0{16}|NoNewPrivs:.1|Seccomp:.2)$' /proc/", process, "/status")),
                    Prints("7\n"));
    }
    EXPECT_THAT(inside({}, "setpriv --dump"), Prints(HasSubstr("noroot,noroot_locked")));
}

TEST_P(Confinement, EveryNamespaceIsItsOwn) {
    const std::string show = "cd /proc/self/ns; readlink user net mnt pid ipc uts";
    const auto own = inside({}, show);
    ASSERT_EQ(lines(own.out).size(), 6) << own;
    const auto hosts = must(show);
    for (const auto name : lines(own.out)) EXPECT_THAT(hosts, Not(HasSubstr(cat(name))));
}

TEST_P(Confinement, DangerousSystemCallsAreRefused) {
    expect_filter_complete("call");
}

#ifdef __x86_64__
TEST_P(Confinement, ThirtyTwoBitCallsAreFilteredAlike) {
    expect_filter_complete("call32");
    // Its arguments are in memory, where the filter cannot see the family.
    expect_filtered("call32", {"socketcall 1"}, {"EPERM", "EAFNOSUPPORT", "ENOSYS"});
}
#endif

TEST_P(Confinement, NestedAllowsNamespacesToOrdinaryUsersAlone) {
    const std::string nest = "unshare -Urm sh -c 'mount -t tmpfs none /tmp && echo mounted'";
    EXPECT_THAT(inside({}, nest), Fails());
    if (user == User::root) {
        EXPECT_THAT(inside({"--nested"}, nest), AllOf(Exits(125), Err(HasSubstr("root"))));
    } else {
        EXPECT_THAT(inside({"--nested"}, nest), Prints("mounted\n"));
    }
}

TEST_F(Workstation, NestedNamespacesCannotUndoTheMounts) {
    write(".env", "secret\n");
    must("git init -q");
    const auto outcome = inside({"--nested", "--hide", ".env"}, R"(unshare -Urm sh -c '
        umount .env; umount -l .git; mount -o remount,bind,rw .git; mkdir /tmp/x; mount --bind . /tmp/x
        cat .env /tmp/x/.env; touch .git/planted /tmp/x/.git/planted; echo tried')");
    EXPECT_THAT(outcome, Prints("tried\n"));
    EXPECT_FALSE(fs::exists(project / ".git/planted"));
}

TEST_P(Confinement, KernelSettingsAreReadOnly) {
    EXPECT_THAT(inside({}, "findmnt -no VFS-OPTIONS -T /proc/sys/kernel"), Prints(StartsWith("ro")));
    const std::string writable = "find /proc/sys/kernel /proc/sysrq-trigger /sys/kernel -maxdepth 1 -type f -writable";
    EXPECT_THAT(outside(writable, {.user = User::root}), Out(Not(IsEmpty())));
    EXPECT_THAT(inside({}, writable + "; true"), Prints(""));
}

TEST_P(Confinement, SignalToTheProcessGroupStaysInside) {
    const std::string caller = "trap 'echo hit' TERM; $1 sh -c 'kill -TERM 0'; echo $?";
    EXPECT_THAT(run({"sh", "-c", caller, "sh", ""}), Out(HasSubstr("hit")));
    EXPECT_THAT(run({"sh", "-c", caller, "sh", "devs-sandbox run --"}), Prints("143\n"));
}

TEST_P(Confinement, HostProcessesAreOutOfSight) {
    auto bystander = start({"sleep", "600"});
    ASSERT_TRUE(eventually([&] { return outside("pgrep -x sleep").status == 0; }));
    EXPECT_THAT(inside({}, "pgrep -x sleep"), Exits(1));
}

TEST_P(Confinement, InitCannotBeReadOrEnded) {
    EXPECT_THAT(inside({}, "readlink /proc/1/fd/0 || cat /proc/1/environ || cat /proc/1/maps"), Fails());
    EXPECT_THAT(inside({}, "kill -KILL 1; kill -STOP 1; echo alive"), Prints("alive\n"));
}

TEST_P(Confinement, InheritedDescriptorsAreClosed) {
    write("/srv/private", "secret\n");
    EXPECT_THAT(outside("sh -c 'cat <&7' 7</srv/private"), Prints("secret\n"));
    EXPECT_THAT(outside("devs-sandbox run -- sh -c 'ls /proc/$$/fd' 7</srv/private"), Prints("0\n1\n2\n"));
}

TEST_P(Confinement, FileOnStandardInputCannotBeRewritten) {
    write("/srv/input", "original\n");
    const std::string rewrite = "sh -c 'cat; echo x >/proc/self/fd/0; chmod 600 /proc/self/fd/0' </srv/input";
    EXPECT_THAT(outside("devs-sandbox run -- " + rewrite), Out("original\n"));
    EXPECT_EQ(must("cat /srv/input; stat -c %a /srv/input"), "original\n644\n");
    must(rewrite);
    EXPECT_EQ(read("/srv/input"), "x\n");
}

TEST_P(Confinement, FolderOnStandardInputIsNoWayOut) {
    write("/srv/private", "secret\n");
    EXPECT_THAT(outside("cat /proc/self/fd/0/private </srv"), Prints("secret\n"));
    EXPECT_THAT(outside("devs-sandbox run -- cat /proc/self/fd/0/private </srv"), AllOf(Not(Exits(0)), Out("")));
}

TEST_P(Confinement, OnlyHarmlessVariablesPass) {
    const Strings harmless = {"LANG=C.UTF-8",  "LC_TIME=C",     "TZ=UTC",     "TERM=xterm",         "CI=true",
                              "NODE_ENV=test", "CFLAGS=-O2 -g", "NO_COLOR=1", "JAVA_HOME=/usr/lib", "VIRTUAL_ENV=/usr"};
    const Strings other = {
        "AWS_SECRET_ACCESS_KEY=x", "GITHUB_TOKEN=x", "NPM_TOKEN=x", "SSH_AUTH_SOCK=/srv/agent",
        "MY_APP_MODE=x",           "DATABASE_URL=x", "NO_PROXY=x",  "HTTP_PROXY=http://own.example.com:3128"};
    const auto outcome = run(Strings{"env"} + harmless + other + Strings{product, "run", "--", "env"});
    const auto passed = lines(outcome.out);
    EXPECT_THAT(passed, testing::IsSupersetOf(harmless + Strings{"DEVS_SANDBOX=1", cat("HOME=", home)})) << outcome;
    EXPECT_THAT(passed, testing::Contains(StartsWith("DEVS_SANDBOX_PROXY=http://")));
    for (const auto& setting : other) {
        EXPECT_THAT(passed, Not(testing::Contains(StartsWith(setting.substr(0, setting.find('=') + 1)))));
    }
}

TEST_P(Confinement, EnvPassesOneAFamilyOrAValue) {
    const Options with{.env = {{"ONE", "1"}, {"APP_A", "a"}, {"APP_B", "b"}, {"APPLE", "no"}, {"SET", "old"}}};
    EXPECT_THAT(inside({"--env", "ONE", "--env", "APP_*", "--env", "SET=x=y, z", "--env", "UNSET", "--env", "EMPTY="},
                       "echo \"$ONE $APP_A $APP_B ${APPLE-none} $SET ${UNSET-none} [${EMPTY-none}]\"", with),
                Prints("1 a b none x=y, z none []\n"));
}

TEST_P(Confinement, WithheldVariablesAreMentionedAfterAFailureAlone) {
    const Options with{.env = {{"DATABASE_URL", "hunter2"}}};
    EXPECT_THAT(inside({}, "true", with), Err(""));
    EXPECT_THAT(inside({}, "false", with), Err(AllOf(HasSubstr("--env"), Not(HasSubstr("hunter2")))));
    EXPECT_THAT(inside({"--quiet"}, "false", with), AllOf(Exits(1), Err("")));
}

TEST_P(Confinement, TokensAreNowhereInside) {
    write(home / ".npmrc", "registry=https://registry.example.com/\n//registry.example.com/:_authToken=canary-npmrc\n");
    write(home / ".gitconfig", "[http]\n\textraHeader = Authorization: Bearer canary-gitconfig\n");
    write(home / ".config/pip/pip.conf", "[global]\nindex-url = https://me:canary-pip@pip.example.com/simple\n");
    must(R"(git init -q; git remote add origin https://me:canary-url@git.example.com/r
            git config http.https://git.example.com/.extraheader 'AUTHORIZATION: basic canary-header')");
    const std::string search = R"({ env; git config -l; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
        grep -rah 'c[a]nary-' ~ /tmp /run/devs* /dev/shm; } 2>/dev/null | grep -ao 'c[a]nary-[a-z]*' | sort -u | xargs)";
    use_empty("/tmp");
    const Options with{.env = {{"API_TOKEN", "canary-env"}, {"PIP_INDEX_URL", "https://me:canary-index@example.com/"}}};
    EXPECT_THAT(outside(search, with),
                Prints("canary-env canary-gitconfig canary-header canary-index canary-npmrc canary-pip canary-url\n"));
    EXPECT_THAT(
        inside({"--preset", "npm", "--upstream-proxy", "http://me:canary-argument@own.example.com:3128"}, search, with),
        Prints("\n"));
    EXPECT_THAT(inside({}, "git remote get-url origin"), Prints("https://git.example.com/r\n"));
}

class HostSockets : public WorkstationOfEitherUser {
protected:
    HostSockets() {
        use_empty("/tmp");
        use_empty("/opt");
    }

    // /run belongs to the private network, and outlasts the test.
    void TearDown() override {
        for (const auto& name : names_) unlink(name.c_str());
    }

    // A name that begins with @ is abstract.
    void listen_at(const std::string& name) {
        sockaddr_un address{AF_UNIX};
        name.copy(address.sun_path, sizeof address.sun_path - 1);
        if (name[0] == '@') {
            address.sun_path[0] = '\0';
        } else {
            fs::create_directories(Path(name).parent_path());
        }
        const int listener = listeners_.emplace_back(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
        check(bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address.sun_family + name.size()), "bind ",
              name);
        check(listen(listener, 16), "listen at ", name);
        chmod(name.c_str(), 0777);
        names_.push_back(name);
    }

    // Prints the names that took a connection.
    std::string try_all() const {
        return cat(R"(python3 -c 'import socket, sys
print(*(name for name in sys.argv[1:] if socket.socket(socket.AF_UNIX).connect_ex(name.replace("@", "\0")) == 0))' )",
                   all());
    }

    std::string all() const { return join(names_, " "); }

private:
    std::vector<Fd> listeners_;
    Strings names_;
};
FOR_BOTH_USERS(HostSockets);

TEST_P(HostSockets, NoneIsReached) {
    for (const std::string name :
         {"/run/docker.sock", "/run/dbus/system_bus_socket", "/run/systemd/resolve/io.systemd.Resolve",
          "/tmp/ssh-abc/agent.1", "/tmp/.X11-unix/X0", "@/tmp/.X11-unix/X0", "/run/nscd/socket"}) {
        listen_at(name);
    }
    listen_at(env["XDG_RUNTIME_DIR"] + "/bus");
    listen_at(home / ".gnupg/S.gpg-agent");
    EXPECT_THAT(outside(try_all()), Prints(all() + "\n"));
    EXPECT_THAT(inside({}, try_all()), Prints("\n"));
}

TEST_P(HostSockets, ThoseInVisibleFoldersAreMasked) {
    for (const Path& path : {project / "tmp/server.sock", Path("/opt/app/control"), scratch / "data/db.sock"}) {
        listen_at(path);
    }
    EXPECT_THAT(outside(try_all()), Prints(all() + "\n"));
    EXPECT_THAT(inside({"--read", "/srv/data"}, try_all()), Prints("\n"));
}

TEST_P(HostSockets, SocketOptionOpensThatOneAlone) {
    listen_at("/srv/agent");
    listen_at("/srv/other");
    listen_at(project / "server.sock");
    EXPECT_THAT(inside({"--socket", "/srv/agent", "--socket", "server.sock"}, try_all()),
                Prints(cat("/srv/agent ", project / "server.sock", "\n")));
    EXPECT_THAT(inside({"--socket", "/srv/missing"}, "true"), AllOf(Exits(125), Err(HasSubstr("/srv/missing"))));
}

TEST_P(HostSockets, ProcessesInsideReachEachOther) {
    EXPECT_THAT(inside({}, R"(python3 -c 'import os, socket
for name in "/tmp/s", "s", os.path.expanduser("~/.s"), "\0s":
    server = socket.socket(socket.AF_UNIX); server.bind(name); server.listen()
    if os.fork() == 0:
        client = socket.socket(socket.AF_UNIX); client.connect(name); client.send(b"hi"); os._exit(0)
    assert os.wait()[1] == 0
    print(server.accept()[0].recv(2).decode())')"),
                Prints("hi\nhi\nhi\nhi\n"));
}

}  // namespace
}  // namespace devs::test
