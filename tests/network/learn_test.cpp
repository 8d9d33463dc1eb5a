#include "network/network.hpp"

namespace devs::test {
namespace {

class Learn : public Network {
protected:
    Outcome learn(const std::string& script, const Strings& options = {}) {
        return devs(Strings{"learn"} + options + Strings{"--", "sh", "-c", script});
    }
};

TEST_F(Learn, PrintsThePolicyThatLetsTheRunThroughAndNoMore) {
    const auto script = cat("getent hosts unused.example.org >/dev/null; ", fetch, "https://", ok,
                            "/hello example.org:8080/hello 203.0.113.11/hello");
    const auto learnt = learn(script);
    EXPECT_THAT(learnt, AllOf(Exits(0), Err(HasSubstr("hello\nhello\nhello\n"))));
    EXPECT_THAT(learnt.out, AllOf(HasSubstr("[network]"), HasSubstr(in_quotes(ok)),
                                  HasSubstr(in_quotes("example.org:8080")), Not(HasSubstr("hello\n"))));

    const Strings policy{"--policy", write(scratch / "learnt.toml", learnt.out), "--fail-on-block"};
    EXPECT_THAT(inside(policy, script), Prints("hello\nhello\nhello\n"));
    EXPECT_THAT(inside(policy, cat(status_from, "-x $DEVS_SANDBOX_PROXY ", no, " -o /dev/null example.org")),
                Out("403 403 "));
}

TEST_F(Learn, ProposesAPresetWhereOneFits) {
    start_origin(issue_certificate("index.crates.io static.crates.io"));
    set_dns_records("index.crates.io. A 203.0.113.20\nstatic.crates.io. A 203.0.113.20");
    EXPECT_THAT(learn(cat(fetch, "https://index.crates.io https://static.crates.io https://", ok, "/hello")),
                Prints(AllOf(HasSubstr(in_quotes("cargo")), HasSubstr(in_quotes(ok)),
                             Not(HasSubstr(in_quotes("static.crates.io"))))));
}

TEST_F(Learn, KeepsTheAddressGuardAndDenyRules) {
    start_origin(network_folder / "site", "0.0.0.0", Side::workstation);
    const auto outcome = learn(cat("for host in loopback.example.com intranet.example.com 10.0.0.10 198.51.100.2 ", no,
                                   ' ', ok, "; do ", status_from, "-x $DEVS_SANDBOX_PROXY $host/hello; done"),
                               {"--deny", no});
    EXPECT_THAT(outcome.err, HasSubstr("403 403 403 403 403 200 "));
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(ok), Not(HasSubstr("loopback")), Not(HasSubstr("10.0.0.10")),
                                   Not(HasSubstr("198.51.100.2"))));
    EXPECT_EQ(origin_log(), "");
}

TEST_F(Learn, KeepsTheAddressRuleThatLetANamePastTheGuard) {
    start_origin(network_folder / "site", "127.0.0.1", Side::workstation);
    const auto script = fetch + "loopback.example.com";
    const auto learnt = learn(script, allow("127.0.0.1:80", "10.0.0.10:5432"));
    EXPECT_THAT(learnt, Prints(Not(HasSubstr("10.0.0.10"))));
    EXPECT_THAT(inside({"--policy", write(scratch / "learnt.toml", learnt.out)}, script), Exits(0));
    EXPECT_THAT(learn(fetch + ok + "/hello", allow("127.0.0.1:80")), Prints(Not(HasSubstr("127.0.0.1"))));
}

TEST_F(Learn, SaveDoesNotWriteThroughASymlinkThatTheCommandMade) {
    write("devs-sandbox.toml", "");
    write(home / ".hushlogin", "");
    must("devs-sandbox policy trust");
    EXPECT_THAT(learn(cat(fetch, ok, "/hello; ln -sf ~/.hushlogin devs-sandbox.toml"), {"--save"}),
                Err(HasSubstr("nothing was saved")));
    EXPECT_EQ(read(home / ".hushlogin"), "");
}

TEST_F(Learn, KeepsFilesAndVariablesHidden) {
    write(home / ".aws/credentials", "made-up key\n");
    env["API_TOKEN"] = "made-up token";
    const std::string script = "cat ~/.aws/credentials; echo $API_TOKEN; exit 7";
    EXPECT_THAT(learn(script), AllOf(Exits(7), Err(Not(HasSubstr("made-up")))));
    EXPECT_THAT(outside(script), Out("made-up key\nmade-up token\n"));
}

TEST_F(Learn, SaveMergesIntoTheProjectsFileAndKeepsComments) {
    write("devs-sandbox.toml", "# Why we need these.\n[network]\nallow = [\n  \"example.org\", # The docs.\n]\n");
    must("devs-sandbox policy trust");
    const auto script = cat(fetch, ok, "/hello example.org/hello");
    EXPECT_THAT(learn(script, {"--save"}), Exits(0));
    const auto saved = read("devs-sandbox.toml");
    EXPECT_THAT(saved, AllOf(HasSubstr("# Why we need these."), HasSubstr("# The docs."), HasSubstr(ok)));
    EXPECT_EQ(occurrences(saved, "example.org"), 1);
    EXPECT_THAT(inside({"--policy", "devs-sandbox.toml"}, script), Prints("hello\nhello\n"));
}

}  // namespace
}  // namespace devs::test
