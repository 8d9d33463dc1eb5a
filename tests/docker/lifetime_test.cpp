// From finding the engine and the image to removing the container.

#include <csignal>

#include "docker/engines.hpp"

namespace devs::test {
namespace {

class Lifetime : public EitherEngine {};
FOR_BOTH_ENGINES(Lifetime);

TEST_P(Lifetime, StreamsCarryAnyBytesAndTheStatusIsTheCommands) {
    std::string input;
    for (int at = 0; at < 3'000'000; ++at) input += static_cast<char>(at % 251);
    // With nothing on PATH, since the engine's API is all that it may use.
    const auto outcome = inside(busybox, "cat; echo note >&2; exit 7", {.input = input, .env = {{"PATH", "/nowhere"}}});
    EXPECT_EQ(outcome.status, 7);
    EXPECT_THAT(outcome.err, StartsWith("note\n"));
    EXPECT_TRUE(outcome.out == input);
}

TEST_P(Lifetime, MissingProgramIs127) {
    EXPECT_THAT(devs({"run", "--docker", "busybox", "--", "git"}), AllOf(Exits(127), Err(HasSubstr("git"))));
}

TEST_P(Lifetime, SignalsReachTheCommand) {
    auto command = start_inside(busybox, "trap 'echo caught' USR1; echo up; while :; do sleep 0.1; done");
    command.await_output("up\n");
    command.signal(SIGUSR1);
    command.await_output("caught\n");
    command.signal(SIGTERM);
    EXPECT_THAT(command.wait(), AllOf(Exits(143), Out("up\ncaught\n")));
}

TEST_P(Lifetime, TerminalHasItsSizeKeysAndResizes) {
    auto command =
        start_inside(busybox,
                     "trap 'exit 3' INT; tty; stty size; read line; echo got $line; trap 'stty size' WINCH; echo up; "
                     "while :; do sleep 0.1; done",
                     {.terminal = true});
    EXPECT_THAT(command.await_output("24 80"), HasSubstr("/dev/pts/"));
    command.write("this\r");
    command.await_output("got this");
    command.await_output("up");
    command.resize(30, 100);
    command.await_output("30 100");
    command.write("\x03");
    EXPECT_THAT(command.wait(), Exits(3));
}

TEST_P(Lifetime, SessionKeepsOneContainerAndTakesNewRules) {
    const Strings get{"exec", "work", "--", "wget", "-qO-", "http://ok.example.com/hello"};
    ASSERT_THAT(devs(Strings{"start", "work"} + busybox), Exits(0));
    EXPECT_THAT(devs({"exec", "work", "--", "sh", "-c", "echo $FROM_IMAGE >/tmp/kept; exit 7"}), Exits(7));
    EXPECT_THAT(devs({"exec", "work", "--", "cat", "/tmp/kept"}), Prints("yes\n"));
    EXPECT_THAT(devs(get), Fails());
    EXPECT_THAT(devs({"allow", "work", "ok.example.com"}), Exits(0));
    EXPECT_THAT(devs(get), Prints("hello\n"));
    EXPECT_THAT(devs({"deny", "work", "ok.example.com"}), Exits(0));
    EXPECT_THAT(devs(get), Fails());
    EXPECT_EQ(lines(containers()).size(), 1);
    EXPECT_THAT(devs({"stop", "work"}), Exits(0));
}

TEST_P(Lifetime, MissingImageIsPulledOnceWithProgress) {
    const Strings pulled{"--docker", "own.example.com:5000/pulled"};
    EXPECT_THAT(inside(pulled, "cat /pulled"),
                AllOf(Prints("from the registry\n"), Err(AllOf(HasSubstr("pulling"), HasSubstr("complete")))));
    EXPECT_THAT(inside(pulled, "true"), AllOf(Exits(0), Err("")));
    EXPECT_THAT(must(client() + " images --format '{{.Tag}}'"), Not(HasSubstr("other")));
}

TEST_P(Lifetime, UnknownImageIs125) {
    EXPECT_THAT(inside({"--docker", "own.example.com:5000/absent"}, "true"),
                AllOf(Exits(125), Err(HasSubstr("cannot pull own.example.com:5000/absent"))));
    EXPECT_THAT(inside({"--docker", "a b?c"}, "true"), AllOf(Exits(125), Err(HasSubstr("not an image's name"))));
}

TEST_P(Lifetime, NothingIsLeftAfterKill9) {
    auto command = start_inside(busybox, "trap '' HUP TERM; echo up; exec sleep 98765");
    command.await_output("up\n");
    EXPECT_THAT(containers(), Not(IsEmpty()));
    command.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return containers().empty(); }));
    EXPECT_TRUE(eventually([&] { return names_in("/run/user/1000/devs-sandbox").empty(); }));
    EXPECT_THAT(run({"pgrep", "-f", "^sleep 98765"}), Exits(1));
}

TEST_P(Lifetime, ContainerKilledFromOutsideEndsTheRun) {
    auto command = start_inside(busybox, "echo up; sleep 1000");
    command.await_output("up\n");
    outside(cat(client(), " kill ", containers()));
    EXPECT_THAT(command.wait(), Exits(137));
}

TEST_F(Engine, AbsentRemoteOrForbiddenIs125WithTheReason) {
    serve(Side::workstation, "127.0.0.1:7001", {"busybox", "httpd", "-f", "-p", "127.0.0.1:7001"});
    const auto forbidden = write(scratch / "forbidden.sock", "", 0);
    const std::map<std::string, std::string> reasons{{"unix:///srv/absent.sock", "no container engine"},
                                                     {cat("unix://", forbidden), "access"},
                                                     {"tcp://own.example.com:2375", "remote"},
                                                     {"tcp://203.0.113.20:2375", "remote"},
                                                     {"ssh://tester@example.com", "remote"},
                                                     {"tcp://127.0.0.1:7001", "engine"}};
    for (const auto& [place, reason] : reasons) {
        EXPECT_THAT(inside(busybox, "touch ran", {.env = {{"DOCKER_HOST", place}}}),
                    AllOf(Exits(125), Err(HasSubstr(reason))))
            << place;
    }
    EXPECT_FALSE(fs::exists(project / "ran"));
}

TEST_F(Engine, DefaultSocketIsUsedWithoutDockerHost) {
    use_empty("/var");
    must("mkdir /var/run; ln -s /run/engines/docker.sock /var/run", {.user = User::root});
    EXPECT_THAT(outside("unset DOCKER_HOST; devs-sandbox run --docker busybox -- sh -c 'echo $FROM_IMAGE'"),
                Prints("yes\n"));
    must("umount /var", {.user = User::root});
}

}  // namespace
}  // namespace devs::test
