// allow, deny, reload and SIGHUP on a running session.

#include "named_sessions.hpp"

namespace devs::test {
namespace {

class LivePolicy : public NamedSessions {
protected:
    Outcome fetch(const std::string& host) { return exec("work", cat("curl -sS https://", host, "/hello")); }

    void allow_in_file(const std::string& rule) {
        write_session_file("work", cat("[network]\nallow = ['", rule, "']\n"));
    }

    void serve_echo() {
        serve(Side::internet, "203.0.113.20:7", {"socat", "TCP-LISTEN:7,bind=203.0.113.20,reuseaddr,fork", "PIPE"});
    }

    Process connect_to_echo(const std::string& host) {
        auto client = start_exec("work", cat("exec socat -t0 - TCP:", host, ":7"));
        client.write("first\n");
        client.await_output("first\n");
        return client;
    }
};

TEST_F(LivePolicy, AllowAndDenyApplyOnReturnWithoutARestart) {
    start_session("work");
    exec("work", "echo kept >/tmp/note");
    EXPECT_THAT(fetch("ok.example.com"), Fails());
    EXPECT_THAT(devs({"allow", "work", "*.example.com"}), Exits(0));
    EXPECT_THAT(fetch("ok.example.com"), Prints("hello\n"));
    EXPECT_THAT(devs({"deny", "work", "ok.example.com"}), Exits(0));
    EXPECT_THAT(fetch("ok.example.com"), Fails());
    EXPECT_THAT(fetch("other.example.com"), Prints("hello\n"));
    EXPECT_THAT(exec("work", "cat /tmp/note"), Prints("kept\n"));
}

TEST_F(LivePolicy, ChangeLeavesOtherSessionsAlone) {
    start_session("work");
    start_session("other");
    EXPECT_THAT(devs({"allow", "other", "ok.example.com"}), Exits(0));
    EXPECT_THAT(fetch("ok.example.com"), Fails());
}

TEST_F(LivePolicy, LibraryThatACommandPlantsIsNotLoaded) {
    env["LD_LIBRARY_PATH"] = project;
    start_session("work");
    env.erase("LD_LIBRARY_PATH");
    ASSERT_THAT(exec("work", "echo planted >libssl.so.3"), Exits(0));
    EXPECT_THAT(devs({"allow", "work", "GET ok.example.com/hello"}), Exits(0));
}

// The session began with no need for a certificate authority.
TEST_F(LivePolicy, RequestRuleAddedLaterIsEnforced) {
    start_session("work");
    EXPECT_THAT(devs({"allow", "work", "GET ok.example.com/hello"}), Exits(0));
    EXPECT_THAT(fetch("ok.example.com"), Prints("hello\n"));
    EXPECT_THAT(exec("work", "curl -fsS https://ok.example.com/small"), Fails());
}

TEST_F(LivePolicy, DenyCutsTheOpenConnectionsItCoversAndNoOthers) {
    serve_echo();
    start_session("work", {"--allow", "*.own.example.com:7"});
    auto refused = connect_to_echo("a.own.example.com");
    auto kept = connect_to_echo("b.own.example.com");
    EXPECT_THAT(devs({"deny", "work", "b.example.org"}), Exits(0));
    refused.write("second\n");
    refused.await_output("second\n");
    EXPECT_THAT(devs({"deny", "work", "a.own.example.com"}), Exits(0));
    EXPECT_TRUE(eventually([&] { return !refused.running(); }));
    kept.write("second\n");
    kept.await_output("second\n");
}

TEST_F(LivePolicy, AddressDenyCutsAConnectionMadeByName) {
    serve_echo();
    start_session("work", {"--allow", "own.example.com:7"});
    auto client = connect_to_echo("own.example.com");
    EXPECT_THAT(devs({"deny", "work", "203.0.113.0/24"}), Exits(0));
    EXPECT_TRUE(eventually([&] { return !client.running(); }));
}

TEST_F(LivePolicy, RequestDenyCutsAConnectionThatIsNotInspected) {
    start_session("work", {"--allow", "ok.example.com", "--allow", "GET inspected.example.com/*"});
    auto client = start_exec("work", "exec openssl s_client -quiet -connect ok.example.com:443");
    client.write("GET /hello HTTP/1.1\r\nHost: ok.example.com\r\n\r\n");
    client.await_output("hello\n");
    EXPECT_THAT(devs({"deny", "work", "PUT ok.example.com/*"}), Exits(0));
    EXPECT_TRUE(eventually([&] { return !client.running(); }));
    EXPECT_THAT(exec("work", "curl -fsS -T /dev/null https://ok.example.com/upload/late"), Fails());
    EXPECT_THAT(fetch("ok.example.com"), Prints("hello\n"));
}

TEST_F(LivePolicy, DenyCutsCachedNamesAndTheirAddresses) {
    start_session("work", {"--allow", "ok.example.com:22"});
    const std::string by_address = "socat -u TCP:203.0.113.10:22,readbytes=4 -";
    EXPECT_THAT(exec("work", "getent ahostsv4 ok.example.com"), Prints(HasSubstr("203.0.113.10")));
    EXPECT_THAT(exec("work", by_address), Prints("SSH-"));
    EXPECT_THAT(devs({"deny", "work", "ok.example.com"}), Exits(0));
    EXPECT_THAT(exec("work", "getent ahostsv4 ok.example.com"), Fails());
    EXPECT_THAT(exec("work", by_address), Out(""));
}

TEST_F(LivePolicy, SighupRereadsTheFilesAndCuts) {
    serve_echo();
    allow_in_file("own.example.com:7");
    start_session("work", {"--allow", "option.example.com"});
    auto client = connect_to_echo("own.example.com");
    allow_in_file("ok.example.com");
    ASSERT_EQ(kill(supervisor_pid(), SIGHUP), 0);
    EXPECT_TRUE(eventually([&] { return !client.running(); }));
    EXPECT_THAT(fetch("ok.example.com"), Prints("hello\n"));
    EXPECT_THAT(fetch("option.example.com"), Prints("hello\n"));
}

TEST_F(LivePolicy, ReloadKeepsWhatWasDeniedMeanwhile) {
    allow_in_file("*.example.com");
    start_session("work");
    EXPECT_THAT(devs({"deny", "work", "no.example.com"}), Exits(0));
    EXPECT_THAT(devs({"reload", "work"}), Exits(0));
    EXPECT_THAT(fetch("no.example.com"), Fails());
    EXPECT_THAT(fetch("ok.example.com"), Prints("hello\n"));
}

TEST_F(LivePolicy, BadPolicyIsReportedAndTheOldOneStays) {
    allow_in_file("ok.example.com");
    auto supervisor = start_in_foreground("work");
    EXPECT_THAT(devs({"allow", "work", "bad host!"}), AllOf(Exits(125), Err(HasSubstr("bad host!"))));
    EXPECT_THAT(devs({"reload", "work"}), Exits(0));

    write_session_file("work", "[network]\nallow = ['new.example.com']\ndeyn = []\n");
    supervisor.signal(SIGHUP);
    supervisor.await_error("work.toml:3");
    EXPECT_THAT(devs({"reload", "work"}), AllOf(Exits(125), Err(HasSubstr("work.toml:3"))));
    EXPECT_THAT(fetch("ok.example.com"), Prints("hello\n"));
    EXPECT_THAT(fetch("new.example.com"), Fails());

    // A broken file must not stand in the way of closing a hole.
    EXPECT_THAT(devs({"deny", "work", "ok.example.com"}), Exits(0));
    EXPECT_THAT(fetch("ok.example.com"), Fails());
}

TEST_F(LivePolicy, ReloadDoesNotTakeAProjectFileThatTheCommandWrote) {
    start_session("work");
    EXPECT_THAT(exec("work", R"(printf '[network]\nallow = ["no.example.com"]\n' >devs-sandbox.toml)"), Exits(0));
    EXPECT_THAT(devs({"reload", "work"}), AllOf(Exits(125), Err(HasSubstr("trust"))));
    EXPECT_THAT(fetch("no.example.com"), Fails());
    must("devs-sandbox policy trust");
    EXPECT_THAT(devs({"reload", "work"}), Exits(0));
    EXPECT_THAT(fetch("no.example.com"), Prints("hello\n"));
}

TEST_F(LivePolicy, NoRequestFallsBetweenTwoPolicies) {
    allow_in_file("ok.example.com");
    start_session("work");
    auto client =
        start_exec("work",
                   "echo ready; for i in $(seq 500); do [ -e done ] && break; "
                   "curl -fsS -H 'Connection: close' 'ok.example.com/hello?[1-10]' --fail-early || exit; done");
    client.await_output("hello");
    for (int i = 0; i < 5; ++i) {
        EXPECT_THAT(devs({"reload", "work"}), Exits(0));
        EXPECT_THAT(devs({"deny", "work", cat("no", i, ".example.com")}), Exits(0));
    }
    write("done", "");
    EXPECT_THAT(client.wait(), Exits(0));
}

TEST_F(NamedSessions, FailedExecNamesWhatWasRefused) {
    start_session("work");
    EXPECT_THAT(devs({"exec", "work", "--", "curl", "-sS", "https://no.example.com/"}),
                AllOf(Fails(), Err(HasSubstr("devs-sandbox allow work no.example.com"))));
    EXPECT_THAT(devs({"exec", "work", "--", "false"}), AllOf(Fails(), Err("")));
}

TEST_F(NamedSessions, ExecDoesNotPassTheRealValueOfASecret) {
    env["API_TOKEN"] = "made-up-token";
    env["API_NAME"] = "shop";
    start_session("work", {"--secret", "API_TOKEN@ok.example.com"});
    EXPECT_THAT(devs({"exec", "work", "--env", "API_*", "--", "env"}),
                Prints(AllOf(HasSubstr("API_NAME=shop"), HasSubstr("API_TOKEN="), Not(HasSubstr("made-up-token")))));
}

}  // namespace
}  // namespace devs::test
