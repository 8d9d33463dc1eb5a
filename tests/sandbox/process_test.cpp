// The command behaves as it would without the sandbox: exit status, signals, streams and terminal.
#include <csignal>

#include "support/workstation.hpp"

namespace devs::test {
namespace {

// Names each signal as it arrives, and all of them so far for each line of input.
constexpr std::string_view listener = R"(
import os, signal, sys
seen = []
def note(number, frame):
    seen.append(signal.Signals(number).name)
    os.write(1, f"<{seen[-1]}>\n".encode())
for name in "INT QUIT HUP TERM USR1 USR2 WINCH CONT".split():
    signal.signal(signal.Signals["SIG" + name], note)
os.write(1, b"<listening>\n")
for line in sys.stdin:
    os.write(1, f"<seen {' '.join(seen)}>\n".encode())
)";

class Command : public WorkstationOfEitherUser {
protected:
    // The tests have a PID namespace of their own, so this sees nothing else on the machine.
    bool is_running(const std::string& name) { return run({"pgrep", "-x", name}).status == 0; }
};
FOR_BOTH_USERS(Command);

TEST_P(Command, ExitStatusIsItsOwn) {
    EXPECT_THAT(inside({}, "true"), AllOf(Prints(""), Err("")));
    EXPECT_THAT(inside({}, "exit 7"), AllOf(Exits(7), Out("")));
    EXPECT_THAT(inside({}, "kill -TERM $$"), Exits(143));
    EXPECT_THAT(inside({}, "kill -KILL $$"), Exits(137));
}

TEST_P(Command, MissingProgramIs127AndUnrunnableIs126) {
    write("notes", "#!/bin/sh\n");
    EXPECT_THAT(devs({"run", "--", "no-such-program"}), AllOf(Exits(127), Out(""), Err(HasSubstr("no-such-program"))));
    EXPECT_THAT(devs({"run", "--", "./notes"}), AllOf(Exits(126), Err(HasSubstr("./notes"))));
}

TEST_P(Command, ArgumentsArriveUnchanged) {
    const std::string big(100'000, 'x');
    EXPECT_THAT(devs({"run", "--", "printf", "[%s]", "", "a b", "--allow", "--", "$HOME", "\n\xff", big, big, big}),
                Prints(cat("[][a b][--allow][--][$HOME][\n\xff][", big, "][", big, "][", big, "]")));
}

TEST_P(Command, StreamsCarryAnyBytesAndStayApart) {
    std::string input;
    for (int at = 0; at < 3'000'000; ++at) input += static_cast<char>(at % 251);
    const auto outcome = inside({}, "cat; echo note >&2", {.input = input});
    EXPECT_THAT(outcome, AllOf(Exits(0), Err("note\n")));
    EXPECT_TRUE(outcome.out == input);
    EXPECT_THAT(inside({}, "echo a >/dev/stdout; echo b >/dev/stderr; cat /dev/stdin", {.input = "c"}),
                AllOf(Prints("a\nc"), Err("b\n")));
}

TEST_P(Command, RedirectionsToFilesWork) {
    write("/srv/in", "text\n");
    EXPECT_THAT(
        outside("echo first >/srv/out; devs-sandbox run -- sh -c 'cat; echo last >&2' </srv/in >>/srv/out 2>&1"),
        Exits(0));
    EXPECT_EQ(read("/srv/out"), "first\ntext\nlast\n");
}

TEST_P(Command, ClosedStreamsAreNoProblem) {
    EXPECT_THAT(outside("devs-sandbox run -- touch made <&- >&- 2>&-"), Exits(0));
    EXPECT_TRUE(fs::exists(project / "made"));
}

TEST_P(Command, ClosedPipeEndsItWithSigpipe) {
    EXPECT_THAT(outside("{ devs-sandbox run -- yes; echo $? >status; } | head -n 1"), Prints("y\n"));
    EXPECT_EQ(read("status"), "141\n");
}

TEST_P(Command, InheritsUmaskLimitsAndSignalState) {
    const std::string show = "sh -c 'umask; ulimit -Sn; grep -E \"^Sig(Ign|Blk)\" /proc/self/status'";
    EXPECT_THAT(outside("umask 027; ulimit -Sn 300; devs-sandbox run -- " + show),
                Prints(must("umask 027; ulimit -Sn 300; " + show)));
}

// The set-up chooses cores for its own work.
TEST_P(Command, InheritsTheCallersCores) {
    const std::string cores = "grep Cpus_allowed: /proc/self/status";
    for (const std::string prefix : {"", "taskset 1 "}) {
        EXPECT_THAT(outside(cat("for run in $(seq 10); do ", prefix, "devs-sandbox run -- ", cores, "; done | uniq")),
                    Prints(must(prefix + cores)));
    }
}

TEST_P(Command, EachSignalToTheLauncherArrivesOnce) {
    auto command = start({product, "run", "--", "python3", "-c", cat(listener)});
    command.await_output("<listening>");
    Strings names;
    for (const int number : {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2}) {
        command.signal(number);
        command.await_output(cat("<", names.emplace_back(cat("SIG", sigabbrev_np(number))), ">"));
    }
    command.write("\n");
    EXPECT_THAT(command.wait(), Prints(HasSubstr(cat("<seen ", join(names, " "), ">"))));
}

TEST_P(Command, SignalToTheLauncherEndsItOrIsTrapped) {
    auto killed = start_inside({}, "echo up; exec sleep 600");
    killed.await_output("up");
    killed.signal(SIGTERM);
    EXPECT_THAT(killed.wait(), Exits(143));

    auto trapping = start_inside({}, "trap 'exit 0' INT; sleep 600 & echo up; wait");
    trapping.await_output("up");
    trapping.signal(SIGINT);
    EXPECT_THAT(trapping.wait(), Exits(0));
}

TEST_P(Command, OrphansAreReaped) {
    EXPECT_THAT(
        inside({},
               "orphan=$(sh -c 'sleep 0.05 >/dev/null & echo $!'); while [ -e /proc/$orphan ]; do sleep 0.01; done"),
        Exits(0));
}

TEST_P(Command, DaemonsEndWithIt) {
    must("cp /bin/sleep lingerer");
    auto command = start_inside({}, "setsid ./lingerer 600 >/dev/null 2>&1 & read line");
    ASSERT_TRUE(eventually([&] { return is_running("lingerer"); }));
    command.write("\n");
    EXPECT_THAT(command.wait(), Exits(0));
    EXPECT_FALSE(is_running("lingerer"));
}

TEST_P(Command, KilledLauncherLeavesNothingBehind) {
    use_empty("/tmp");
    must("cp /bin/sleep lingerer");
    const std::string survey = "cat /proc/self/mountinfo; ip -o link; find /tmp /run/user/$(id -u) . ! -type d";
    const auto before = must(survey);
    auto command =
        start_inside({"--fresh-home"}, "touch ~/litter /tmp/litter; setsid ./lingerer 600 & exec ./lingerer 600");
    ASSERT_TRUE(eventually([&] { return run({"pgrep", "-cx", "lingerer"}).out == "2\n"; }));
    command.signal(SIGKILL);
    EXPECT_THAT(command.wait(), Exits(137));
    EXPECT_TRUE(eventually([&] { return !is_running("lingerer"); }));
    EXPECT_TRUE(eventually([&] { return run({"pgrep", "--runstates", "R,S,D,T", "devs-sandbox"}).status == 1; }));
    EXPECT_EQ(must(survey), before);
    EXPECT_EQ(must("find ~ -name litter"), "");
}

TEST_P(Command, RunsInOneProjectDoNotDisturbEachOther) {
    EXPECT_THAT(outside("for n in 1 2 3 4 5 6; do devs-sandbox run -- echo ran & done; wait"),
                AllOf(Prints("ran\nran\nran\nran\nran\nran\n"), Err("")));
}

class Terminal : public WorkstationOfEitherUser {
protected:
    // The quotes in what these tests type keep the terminal's echo from matching what they wait for.
    Process start_shell() {
        write("listener.py", listener);
        auto shell = start({"bash", "--norc", "-i"}, {.env = {{"PS1", "host> "}}, .terminal = true});
        shell.await_output("host> ");
        return shell;
    }

    static std::string type(Process& shell, const std::string& line) {
        shell.write(line + "\n");
        return shell.await_output("host> ");
    }
};
FOR_BOTH_USERS(Terminal);

TEST_P(Terminal, CommandHasATerminalOfTheSameSize) {
    EXPECT_THAT(inside({}, "test -t 0 -a -t 1 -a -t 2 && test -c $(tty) && stty size </dev/tty", {.terminal = true}),
                Prints("24 80\r\n"));
}

TEST_P(Terminal, OutputJustBeforeTheExitIsComplete) {
    EXPECT_THAT(inside({}, "seq 30000", {.terminal = true}), Prints(testing::EndsWith("\r\n29999\r\n30000\r\n")));
}

TEST_P(Terminal, CtrlCAndResizeArriveOnce) {
    auto command = start({product, "run", "--", "python3", "-c", cat(listener)}, {.terminal = true});
    command.await_output("<listening>");
    command.write("\x03");
    command.await_output("<SIGINT>");
    command.resize(40, 100);
    command.await_output("<SIGWINCH>");
    command.write("\n");
    command.await_output("<seen");
    EXPECT_EQ(command.await_output(">"), " SIGINT SIGWINCH>");
    command.write("\x04");
    EXPECT_THAT(command.wait(), Exits(0));
}

TEST_P(Terminal, ResizeGivesTheNewSize) {
    auto command = start_inside({}, "trap 'stty size; exit 0' WINCH; sleep 600 & echo up; wait", {.terminal = true});
    command.await_output("up");
    command.resize(40, 100);
    EXPECT_THAT(command.wait(), Prints(HasSubstr("40 100")));
}

TEST_P(Terminal, CtrlCEndsTheCommandAlsoWhenItsInputIsAPipe) {
    auto shell = start_shell();
    for (const std::string source : {"", "echo | "}) {
        shell.write(source + "devs-sandbox run -- sh -c 'echo u\"\"p; exec sleep 600'\n");
        shell.await_output("up\r");
        shell.write("\x03");
        shell.await_output("host> ");
        EXPECT_THAT(type(shell, "echo status=$?"), HasSubstr("status=130"));
    }
}

TEST_P(Terminal, CtrlCAlsoEndsTheCallingScript) {
    write("deploy.sh", "devs-sandbox run -- sh -c 'echo up; exec sleep 600'\ntouch deployed\n");
    auto shell = start_shell();
    shell.write("bash deploy.sh\n");
    shell.await_output("up\r");
    shell.write("\x03");
    shell.await_output("host> ");
    EXPECT_FALSE(status_of(project / "deployed"));
}

TEST_P(Terminal, CtrlZStopsTheCommandAndFgResumesIt) {
    auto shell = start_shell();
    shell.write("devs-sandbox run -- python3 listener.py\n");
    shell.await_output("<listening>");
    shell.write("\x1a");
    EXPECT_THAT(shell.await_output("host> "), HasSubstr("Stopped"));
    EXPECT_THAT(run({"pgrep", "--runstates", "T", "-x", "python3"}), Exits(0));
    shell.write("fg\n");
    shell.await_output("<SIGCONT>");
    shell.write("\n");
    shell.await_output("<seen");
    EXPECT_EQ(shell.await_output(">"), " SIGCONT>");
    shell.write("\x04");
    shell.await_output("host> ");
    EXPECT_THAT(type(shell, "echo status=$?"), HasSubstr("status=0"));
}

TEST_P(Terminal, BackgroundJobRunsToItsEnd) {
    auto shell = start_shell();
    EXPECT_THAT(type(shell, "devs-sandbox run -- echo do''ne-inside & wait $!; echo status=$?"),
                AllOf(HasSubstr("done-inside"), HasSubstr("status=0")));
}

TEST_P(Terminal, ShellInsideHasJobControl) {
    write("listener.py", listener);
    auto shell = start({product, "run", "--env", "PS1=inner> ", "--", "bash", "--norc", "-i"}, {.terminal = true});
    EXPECT_THAT(shell.await_output("inner> "), Not(HasSubstr("job control")));
    shell.write("python3 listener.py\n");
    shell.await_output("<listening>");
    shell.write("\x1a");
    EXPECT_THAT(shell.await_output("inner> "), HasSubstr("Stopped"));
    shell.write("fg\n");
    shell.await_output("<SIGCONT>");
    shell.write("\x04");
    shell.await_output("inner> ");
    shell.write("exit 3\n");
    EXPECT_THAT(shell.wait(), Exits(3));
}

TEST_P(Terminal, LessPagesInsideAndAtEitherEndOfAPipeline) {
    must("seq -f 'line %g.' 500 >long");
    auto shell = start_shell();
    for (const std::string line : {"devs-sandbox run -- less long", "cat long | devs-sandbox run -- less",
                                   "devs-sandbox run -- cat long | less"}) {
        SCOPED_TRACE(line);
        shell.write(line + "\n");
        shell.await_output("line 23.");
        shell.write("G");
        shell.await_output("line 500.");
        shell.write("q");
        shell.await_output("host> ");
    }
}

TEST_P(Terminal, RedirectedStreamsBypassIt) {
    const auto outcome = outside("echo in | devs-sandbox run -- sh -c 'cat; echo err >&2' >out", {.terminal = true});
    EXPECT_THAT(outcome, Prints("err\r\n"));
    EXPECT_EQ(read("out"), "in\n");
}

TEST_P(Terminal, SettingsAreRestoredAfterTheRun) {
    EXPECT_THAT(outside("stty -g >before; devs-sandbox run -- sh -c 'stty raw -echo; kill -KILL $$'; stty -g >after",
                        {.terminal = true}),
                Exits(0));
    EXPECT_EQ(read("after"), read("before"));
}

}  // namespace
}  // namespace devs::test
