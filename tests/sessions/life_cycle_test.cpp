// start, exec, list and stop, and who may reach the control socket.

#include "named_sessions.hpp"

namespace devs::test {
namespace {

using Session = NamedSessions;
using ControlSocket = NamedSessions;

TEST_F(Session, IsReadyWhenStartReturns) {
    for (const auto who : {User::ordinary, User::root}) {
        become(who);
        EXPECT_THAT(try_start("work", {"--allow", "ok.example.com"}), Prints(""));
        EXPECT_THAT(exec("work", "curl -sS https://ok.example.com/hello"), Prints("hello\n"));
        EXPECT_THAT(devs({"stop", "work"}), Exits(0));
    }
}

TEST_F(Session, OutlivesThePipeAndTerminalThatStartedIt) {
    EXPECT_THAT(outside("devs-sandbox start piped 2>&1 | cat"), Exits(0));
    EXPECT_THAT(devs({"start", "typed"}, {.terminal = true}), Exits(0));
    for (const char* name : {"piped", "typed"}) {
        EXPECT_THAT(exec(name, "echo alive"), Prints("alive\n"));
        EXPECT_THAT(devs({"stop", name}), Exits(0));
    }
}

TEST_F(Session, StartThatFailsSaysWhyAndLeavesTheNameFree) {
    EXPECT_THAT(try_start("work", {"--read", "/no/such/folder"}), AllOf(Exits(125), Err(HasSubstr("/no/such/folder"))));
    EXPECT_TRUE(lists_nothing());
    EXPECT_THAT(try_start("work"), Exits(0));
}

TEST_F(Session, ForegroundStaysUntilSigtermAndEndsWell) {
    auto supervisor = start_in_foreground("work");
    EXPECT_EQ(supervisor_pid(), supervisor.pid());
    supervisor.signal(SIGTERM);
    EXPECT_THAT(supervisor.wait(), Prints(""));
    EXPECT_TRUE(lists_nothing());
    EXPECT_EQ(audit_log().count("session_ended"), 1U);
}

TEST_F(Session, ItsOwnFileChoosesPolicyAndProject) {
    const auto elsewhere = write(home / "elsewhere/file", "there").parent_path();
    write_session_file("work", cat("[network]\nallow = ['ok.example.com']\n[files]\nproject = '", elsewhere, "'\n"));
    start_session("work");
    start_session("other");
    EXPECT_THAT(exec("work", "cat file; curl -sS ok.example.com/hello"), Prints("therehello\n"));
    EXPECT_THAT(exec("other", "curl -sS ok.example.com/hello"), Fails());
}

TEST_F(Session, ExecIsConfinedAsRunIs) {
    write(home / ".ssh/id", "private");
    env["API_TOKEN"] = "private";
    const std::string survey =
        "id; pwd; grep -E '^(Cap|NoNewPrivs|Seccomp|SigBlk|SigIgn|Umask)' /proc/self/status; ls /proc/self/fd; "
        "ulimit -n; env | cut -d= -f1 | sort; cat ~/.ssh/id; unshare -U true; touch /usr/x; "
        "curl -sS no.example.com/hello; true";
    const Strings options{"--allow", "GET ok.example.com/*"};
    start_session("work", options);
    const auto expected = inside(options, survey).out;
    EXPECT_THAT(expected, AllOf(HasSubstr("NoNewPrivs:\t1"), Not(HasSubstr("API_TOKEN"))));
    EXPECT_THAT(exec("work", survey), AllOf(Prints(expected), Err(HasSubstr("unshare")), Err(HasSubstr("/usr/x"))));
}

TEST_F(Session, ExecCannotWriteToTheFileItReads) {
    write(home / "input", "original");
    start_session("work");
    EXPECT_THAT(outside("devs-sandbox exec work -- sh -c 'cat; echo x > /proc/self/fd/0' < ~/input"), Out("original"));
    EXPECT_EQ(read(home / "input"), "original");
}

TEST_F(Session, ExecHasTheCommandsStreamsAndStatus) {
    start_session("work");
    EXPECT_THAT(exec("work", "cat; echo err >&2; exit 7", {.input = "in"}), AllOf(Exits(7), Out("in"), Err("err\n")));
    EXPECT_THAT(exec("work", "kill -TERM $$"), Exits(143));
    EXPECT_THAT(devs({"exec", "work", "--", "no-such-program"}), AllOf(Exits(127), Err(HasSubstr("no-such-program"))));
    write("plain", "");
    EXPECT_THAT(devs({"exec", "work", "--", "./plain"}), Exits(126));
    EXPECT_THAT(devs({"exec", "work", "--", "printf", "[%s]", "", "a b", "--help", "\n"}),
                Prints("[][a b][--help][\n]"));
}

TEST_F(Session, ExecStartsInTheCallersFolderOfTheProject) {
    write("sub/file", "");
    start_session("work");
    EXPECT_THAT(exec("work", "pwd", {.cwd = "sub"}), Prints(cat(project, "/sub\n")));
}

TEST_F(Session, ExecPassesSignalsToItsOwnCommandAlone) {
    start_session("work");
    auto bystander = start_exec("work", "echo ready; cat");
    auto target = start_exec("work", "trap 'exit 9' TERM; echo ready; sleep 600 & wait");
    bystander.await_output("ready");
    target.await_output("ready");
    target.signal(SIGTERM);
    EXPECT_THAT(target.wait(), Exits(9));
    EXPECT_THAT(exec("work", "kill -TERM 0"), Exits(143));
    EXPECT_THAT(bystander.wait(), Exits(0));
}

TEST_F(Session, KilledExecTakesItsCommandAlong) {
    start_session("work");
    auto client = start_exec("work", "echo ready; exec sleep 600");
    client.await_output("ready");
    client.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return exec("work", "pgrep -x sleep").status == 1; }));
}

TEST_F(Session, ExecOnATerminalHasSizeResizeAndCtrlC) {
    start_session("work");
    auto shell =
        start_exec("work", "trap 'stty size' WINCH; trap 'exit 5' INT; stty size; while :; do sleep 0.02; done",
                   {.terminal = true});
    shell.await_output("24 80");
    shell.resize(30, 100);
    shell.await_output("30 100");
    shell.write("\x03");
    EXPECT_THAT(shell.wait(), Exits(5));
}

TEST_F(Session, ManyCommandsRunAtOnce) {
    start_session("work");
    std::vector<Process> commands;
    commands.reserve(20);
    for (int i = 0; i < 20; ++i) commands.push_back(start_exec("work", cat("echo ready; cat; exit ", i)));
    for (auto& command : commands) command.await_output("ready");
    for (int i = 19; i >= 0; --i) EXPECT_THAT(commands[i].wait(), Exits(i));
}

TEST_F(Session, CommandsShareTmpAndLoopbackButSessionsDoNot) {
    start_session("work");
    start_session("other");
    auto server = start_exec("work", "echo shared >/tmp/note; socat -d -d TCP-LISTEN:7000,fork 'EXEC:cat /tmp/note'");
    server.await_error("listening");
    EXPECT_THAT(exec("work", "cat /tmp/note; socat -u TCP:127.0.0.1:7000 -"), Prints("shared\nshared\n"));
    EXPECT_THAT(exec("other", "cat /tmp/note || socat -u TCP:127.0.0.1:7000 -"), Fails());
}

TEST_F(Session, ListShowsEachWithItsCounters) {
    EXPECT_TRUE(lists_nothing());
    start_session("alpha", {"--allow", "ok.example.com"});
    const auto id = audit_log().events.at(0).at("sessionId");
    start_session("beta");
    exec("alpha", "curl -sS ok.example.com/small; curl -sS ok.example.com:8080");
    EXPECT_TRUE(eventually([&] { return std::stoi(listing().at("0.counters.bytesReceived")) > 1024; }));
    const auto sessions = listing();
    EXPECT_THAT(sessions, testing::IsSupersetOf(Fields{{"0.name", "alpha"},
                                                       {"0.sessionId", id},
                                                       {"0.project", project},
                                                       {"0.counters.connections", "1"},
                                                       {"0.counters.refused", "1"},
                                                       {"1.name", "beta"},
                                                       {"1.counters.connections", "0"}}));
    EXPECT_NEAR(std::stod(sessions.at("0.startedMs")) / 1000, static_cast<double>(time(nullptr)), 3600);
    EXPECT_THAT(devs({"list"}), Prints(AllOf(HasSubstr("alpha"), HasSubstr("beta"))));
}

TEST_F(Session, StopAsksFirstAndLeavesNothing) {
    start_session("work");
    auto command = start_exec("work", "trap 'sleep 0.1; echo asked; exit 3' TERM; echo ready; sleep 600 & wait");
    command.await_output("ready");
    EXPECT_THAT(devs({"stop", "work"}), Exits(0));
    EXPECT_THAT(names_in(control_socket("work").parent_path()), IsEmpty());
    EXPECT_THAT(command.wait(), AllOf(Exits(3), Out(HasSubstr("asked"))));
    EXPECT_FALSE(user_has_processes());
    EXPECT_EQ(audit_log().count("session_ended"), 1U);
}

TEST_F(Session, StopKillsWhatIgnoresIt) {
    start_session("work");
    auto command = start_exec("work", "trap '' TERM; setsid sleep 600 & echo ready; wait");
    command.await_output("ready");
    EXPECT_THAT(devs({"stop", "work"}), Exits(0));
    EXPECT_THAT(command.wait(), Exits(137));
    EXPECT_FALSE(user_has_processes());
}

TEST_F(Session, OfSeveralStartsOneWinsAndTheOthersSaySo) {
    std::vector<Process> rivals;
    rivals.reserve(6);
    for (int i = 0; i < 6; ++i) rivals.push_back(start({product, "start", "work"}));
    int winners = 0;
    for (auto& rival : rivals) {
        const auto outcome = rival.wait();
        winners += outcome.status == 0;
        EXPECT_THAT(outcome, AnyOf(Exits(0), AllOf(Exits(125), Err(HasSubstr("already")))));
    }
    EXPECT_EQ(winners, 1);
    EXPECT_THAT(try_start("work"), Exits(125));
    EXPECT_THAT(exec("work", "true"), Exits(0));
}

TEST_F(Session, KilledSupervisorIsNotListedAndItsNameStartsAgain) {
    start_session("work");
    auto command = start_exec("work", "echo ready; sleep 600");
    command.await_output("ready");
    ASSERT_EQ(kill(supervisor_pid(), SIGKILL), 0);
    EXPECT_THAT(command.wait(), Not(Exits(0)));
    EXPECT_TRUE(eventually([&] { return !user_has_processes(); }));
    EXPECT_TRUE(lists_nothing());
    EXPECT_THAT(exec("work", "true"), Exits(125));
    EXPECT_THAT(try_start("work"), Exits(0));
    EXPECT_THAT(exec("work", "true"), Exits(0));
}

TEST_F(Session, NameIsOnePlainPathComponent) {
    for (const auto& name : Strings{"", ".", "..", "../up", "a/b", "/srv/abs", "two\nlines", std::string(300, 'n')}) {
        EXPECT_THAT(try_start(name), AllOf(Exits(125), Err(HasSubstr("name")))) << name;
    }
    EXPECT_EQ(must("find $XDG_RUNTIME_DIR /srv ! -type d"), "");
    EXPECT_THAT(try_start("Build_2.x-y"), Exits(0));
}

TEST_F(Session, UnknownNameIsReported) {
    for (const auto& command : std::vector<Strings>{{"exec", "absent", "--", "true"},
                                                    {"stop", "absent"},
                                                    {"reload", "absent"},
                                                    {"allow", "absent", "ok.example.com"},
                                                    {"deny", "absent", "ok.example.com"}}) {
        EXPECT_THAT(devs(command), AllOf(Exits(125), Err(HasSubstr("absent")))) << command[0];
    }
}

TEST_F(ControlSocket, IsInAFolderOfTheOwnerAlone) {
    start_session("work");
    EXPECT_TRUE(fs::is_socket(control_socket("work")));
    EXPECT_EQ(fs::status(control_socket("work").parent_path()).permissions(), fs::perms::owner_all);
}

TEST_F(ControlSocket, IsInTheStateFolderWithoutARuntimeFolder) {
    env.erase("XDG_RUNTIME_DIR");
    start_session("work");
    EXPECT_TRUE(fs::is_socket(home / ".local/state/devs-sandbox/run/work.sock"));
    EXPECT_THAT(exec("work", "true"), Exits(0));
}

// File modes do not stop root, so only the check of the peer can.
TEST_F(ControlSocket, AnswersItsOwnerAlone) {
    start_session("work");
    const auto socket = control_socket("work");
    become(User::root);
    make_folders(control_socket("work").parent_path());
    fs::create_symlink(socket, control_socket("work"));
    EXPECT_THAT(exec("work", "touch intruded"), Exits(125));
    EXPECT_THAT(devs({"stop", "work"}), Exits(125));
    become(User::ordinary);
    EXPECT_THAT(exec("work", "ls"), Prints(""));
}

TEST_F(ControlSocket, IsOutOfReachOfEverySandbox) {
    start_session("work");
    const auto socket = control_socket("work");
    const auto connect = cat("socat -u /dev/null UNIX-CONNECT:", socket, ",type=5 || socat -u /dev/null UNIX:", socket);
    EXPECT_THAT(outside(connect), Exits(0));
    EXPECT_THAT(exec("work", connect), Fails());
    for (const auto& options : std::vector<Strings>{{},
                                                    {"--read", "/run"},
                                                    {"--write", env.at("XDG_RUNTIME_DIR")},
                                                    {"--write", socket.parent_path()},
                                                    {"--socket", socket}}) {
        EXPECT_THAT(inside(options, connect), Not(Exits(0))) << join(options, " ");
    }
}

TEST_F(ControlSocket, OfALaterSessionIsOutOfReachToo) {
    auto earlier = start_inside({"--read", env.at("XDG_RUNTIME_DIR")},
                                "echo ready; read -r socket; test -S \"$socket\" || echo unseen");
    earlier.await_output("ready");
    start_session("work");
    earlier.write(cat(control_socket("work"), "\n"));
    EXPECT_THAT(earlier.wait(), Prints("ready\nunseen\n"));
}

TEST_F(ControlSocket, SurvivesNonsenseAndSilence) {
    start_session("work");
    write("client.py", R"(
import socket, sys
def connect():
    for kind in socket.SOCK_SEQPACKET, socket.SOCK_STREAM:
        peer = socket.socket(socket.AF_UNIX, kind)
        if peer.connect_ex(sys.argv[1]) == 0:
            return peer
silent = connect()
for message in b'', b'\0', b'\xff' * 5000, b'exec':
    connect().send(message)
print('sent', flush=True)
sys.stdin.read()
)");
    auto client = start({"python3", "client.py", control_socket("work")});
    client.await_output("sent");
    EXPECT_THAT(exec("work", "echo alive"), Prints("alive\n"));
    EXPECT_THAT(devs({"stop", "work"}), Exits(0));
}

}  // namespace
}  // namespace devs::test
