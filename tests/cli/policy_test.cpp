// Policy files, trust, and rules as people type them.
#include "cli/explaining.hpp"

namespace devs::test {
namespace {

constexpr std::string_view allow_ok = "[network]\nallow = [\"ok.example.com\"]\n";
constexpr auto fetch_ok = "curl -sS http://ok.example.com/hello";

class Policy : public Explaining {
protected:
    void write_trusted(std::string_view text) {
        write("devs-sandbox.toml", text);
        must("devs-sandbox policy trust");
    }

    static auto Stops(const testing::Matcher<const std::string&>& message) {
        return AllOf(Exits(125), Out(""), Err(message));
    }

    Outcome run_with_file(std::string_view text) { return inside({"--policy", write("p.toml", text)}, "echo ran"); }
};

TEST_F(Policy, UserFileProjectFileAndOptionsAddUpAndDenyWins) {
    write_config("[network]\nallow = ['a.example.com']\ndeny = ['bad.example.org']\n");
    write_trusted("[network]\nallow = ['b.example.com', '*.example.org']\n");
    expect_verdicts({"--allow", "c.example.com", "--allow", "bad.example.org"},
                    {"a.example.com", "b.example.com", "c.example.com", "x.y.example.org"},
                    {"d.example.com", "bad.example.org", "example.org"});
    expect_verdicts({"--offline"}, {}, {"a.example.com", "b.example.com"});
}

TEST_F(Policy, LaterValuesWin) {
    write_config("[env]\npass = ['A=user', 'B=user', 'C=user']\n");
    write_trusted("[env]\npass = ['B=project', 'C=project']\n");
    EXPECT_THAT(inside({"--env", "C=option"}, "echo $A $B $C"), Prints("user project option\n"));
}

TEST_F(Policy, NamedFileReplacesTheProjectsAndNeedsNoTrust) {
    write("devs-sandbox.toml", "[network]\nallow = ['project.example.com']\n");
    const Strings named = {"--policy", write("/srv/ci.toml", allow_ok)};
    expect_verdicts(named, {"ok.example.com"}, {"project.example.com"});
    EXPECT_THAT(inside(named, fetch_ok), Prints("hello\n"));
}

TEST_F(Policy, FileIsFoundFromBelowAndItsPathsStartAtItsFolder) {
    must("git init -q");
    write(".env", "secret\n");
    write("sub/file", "");
    write(home / "datasets/file", "data\n");
    write_trusted("[files]\nhide = ['.env']\nread = ['~/datasets']\n");
    EXPECT_THAT(inside({}, "cat ../.env ~/datasets/file", {.cwd = "sub"}), Out("data\n"));
}

TEST_F(Policy, EveryOptionHasAKey) {
    const auto file = write("p.toml", R"(
[network]
presets = ["go"]
allow = ["ok.example.com"]
deny = ["no.example.com"]
offline = false
dns = "203.0.113.53"
dns_cache_size = 77
dns_cache_ttl = "31s"
dns_timeout = "1500ms"
upstream_proxy = "none"
host_ports = [5432]
publish = ["8080:3000"]
[files]
read = ["/srv"]
write = ["/var/tmp"]
hide = [".env"]
sockets = ["/srv/agent"]
devices = ["/dev/zero"]
home = "agent"
fresh_home = false
nested = true
[env]
pass = ["MY_APP_*"]
[secrets]
use = ["TOKEN@api.example.com"]
[limits]
timeout = "5m"
memory = "4G"
cpus = 1.5
pids = 512
[audit]
log = "audit.jsonl"
fail_on_block = true
quiet = false
)");
    const auto shown = devs({"policy", "show", "--policy", file}, {.env = {{"TOKEN", "hunter2"}}});
    for (const auto value :
         split("proxy.golang.org no.example.com 203.0.113.53 77 31s 1500ms 5432 8080:3000 /srv/agent "
               "/dev/zero nested MY_APP_* TOKEN@api.example.com 5m 4G 512 audit.jsonl",
               " ")) {
        EXPECT_THAT(shown, Prints(AllOf(HasSubstr(cat(value)), Not(HasSubstr("hunter2")))));
    }
}

TEST_F(Policy, FoundFileStopsTheRunUntilTrusted) {
    write("devs-sandbox.toml", allow_ok);
    EXPECT_THAT(inside({}, "echo ran"), Stops(HasSubstr("policy trust")));
    EXPECT_THAT(devs({"policy", "trust"}), Exits(0));
    EXPECT_THAT(inside({}, fetch_ok), Prints("hello\n"));
}

TEST_F(Policy, TrustIsForThatContentAtThatPath) {
    write_trusted(allow_ok);
    write("../clone/devs-sandbox.toml", allow_ok);
    EXPECT_THAT(inside({}, "echo ran", {.cwd = "../clone"}), Stops(HasSubstr("policy trust")));
    write("devs-sandbox.toml", cat(allow_ok, "deny = []\n"));
    EXPECT_THAT(inside({}, "echo ran"), Stops(HasSubstr("policy trust")));
    write("devs-sandbox.toml", allow_ok);
    EXPECT_THAT(inside({}, "echo ran"), Prints("ran\n"));
}

TEST_F(Policy, CommandCannotWidenThisRunOrTheNext) {
    write("wider.toml", allow_ok);
    EXPECT_THAT(inside({}, cat("cp wider.toml devs-sandbox.toml; devs-sandbox policy trust >&2;"
                               "mkdir -p ~/.config/devs-sandbox; cp wider.toml ~/.config/devs-sandbox/config.toml;",
                               fetch_ok)),
                AllOf(Fails(), Out("")));
    EXPECT_THAT(inside({}, fetch_ok), Stops(HasSubstr("policy trust")));
    fs::remove(project / "devs-sandbox.toml");
    EXPECT_THAT(inside({}, fetch_ok), Fails());
}

TEST_F(Policy, BrokenFileCannotBeTrusted) {
    write("devs-sandbox.toml", "[network]\nalow = []\n");
    EXPECT_THAT(devs({"policy", "trust"}), AllOf(Exits(125), Err(HasSubstr("devs-sandbox.toml:2"))));
}

TEST_F(Policy, ProjectCannotNameASecretsSource) {
    EXPECT_THAT(run_with_file("[secrets]\nuse = ['T@ok.example.com']\nfrom_command = ['T=touch /srv/ran; echo x']\n"),
                Stops(HasSubstr("config.toml")));
    EXPECT_FALSE(fs::exists("/srv/ran"));
}

TEST_F(Policy, MistakeIsNamedWithFileLineAndNearestSpelling) {
    EXPECT_THAT(run_with_file("[network]\n\nalow = ['a.example.com']\n"),
                Stops(AllOf(HasSubstr("p.toml:3"), HasSubstr("\"allow\""))));
    EXPECT_THAT(run_with_file("[netwrok]\n"), Stops(AllOf(HasSubstr("p.toml:1"), HasSubstr("\"network\""))));
    EXPECT_THAT(run_with_file("allow = ['a.example.com']\n"), Stops(HasSubstr("[network]")));
    EXPECT_THAT(run_with_file("[network]\npresets = ['carg']\n"),
                Stops(AllOf(HasSubstr("p.toml:2"), HasSubstr("\"cargo\""))));
    EXPECT_THAT(run_with_file("[network]\nallow = [\n'a.example.com',\n'b:99999']\n"), Stops(HasSubstr("p.toml:4")));
    EXPECT_THAT(run_with_file("[network]\noffline = 'yes'\n"), Stops(AllOf(HasSubstr("p.toml:2"), HasSubstr("true"))));
    EXPECT_THAT(run_with_file("[limits]\ntimeout = 'soon'\n"), Stops(HasSubstr("p.toml:2")));
    EXPECT_THAT(run_with_file("[network]\nallow = [a.example.com]\n"), Stops(HasSubstr("p.toml:2")));
    write_config("[file]\n");
    EXPECT_THAT(inside({}, "echo ran"), Stops(HasSubstr("config.toml:1")));
}

TEST_F(Policy, FileThatCannotBeReadStopsTheRun) {
    write("locked.toml", allow_ok, 0);
    for (const auto* file : {"missing.toml", "locked.toml", "/srv", "/dev/zero", "/bin/sh"}) {
        EXPECT_THAT(inside({"--policy", file}, "echo ran"), Stops(HasSubstr(Path(file).filename()))) << file;
    }
    // Passing over these would drop their deny rules.
    fs::permissions(write_config(allow_ok), fs::perms::none);
    EXPECT_THAT(inside({}, "echo ran"), Stops(HasSubstr("config.toml")));
    must("rm ~/.config/devs-sandbox/config.toml; mkfifo devs-sandbox.toml");
    EXPECT_THAT(inside({}, "echo ran"), Stops(HasSubstr("devs-sandbox.toml")));
}

TEST_F(Policy, DeepNestingIsAnErrorAndNoCrash) {
    EXPECT_THAT(run_with_file("a = " + std::string(100'000, '[')), Stops(HasSubstr("p.toml")));
    EXPECT_THAT(run_with_file(replace_all(std::string(100'000, 'a'), "a", "a.") + "a = 1\n"),
                Stops(HasSubstr("p.toml")));
}

TEST_F(Policy, WindowsFileMeansTheSame) {
    write_trusted("\xef\xbb\xbf\r\n[Network]\r\n\r\nAllow = [\r\n  \" OK.Example.com. \", # ours\r\n]\r\n");
    EXPECT_THAT(inside({}, fetch_ok), Prints("hello\n"));
}

TEST_F(Policy, HundredThousandRulesWork) {
    std::string text = "[network]\nallow = [\n";
    for (int number = 0; number < 100'000; ++number) {
        text += cat("'", number % 2 ? "*." : "", "h", number, ".example.com',\n");
    }
    const Strings options = {"--policy", write("p.toml", text + "]\n")};
    expect_verdicts(options, {"a.h99999.example.com"}, {"h99999.example.com"});
    EXPECT_THAT(inside(options, "curl -sS http://h99998.example.com/hello"), Prints("hello\n"));
}

TEST_F(Policy, FileOver16MBIsRefused) {
    std::string text(allow_ok);
    text.resize(max_file_size, '\n');
    EXPECT_THAT(run_with_file(text), Prints("ran\n"));
    EXPECT_THAT(run_with_file(text + '\n'), Stops(HasSubstr("16 MB")));
}

TEST_F(Policy, HostMeansWhatWasMeantHoweverItIsTyped) {
    for (const auto* typed :
         {"OK.Example.COM", "  ok.example.com\t", "ok.example.com.", "https://ok.example.com/a/b?c=d#e",
          "HTTPS://user:password@ok.example.com", "a.example.com, ok.example.com,", "ok.example.com/"}) {
        expect_verdicts({"--allow", typed}, {"ok.example.com:443", "https://OK.example.com./other"},
                        {"no.example.com", "ok.example.com:22"});
    }
    expect_verdicts({"--allow", "Bücher.example"}, {"xn--bcher-kva.example", "bücher.example"}, {"bucher.example"});
    expect_verdicts({"--allow", "my_host.example.com,r3---sn-x.example.com"},
                    {"my_host.example.com", "r3---sn-x.example.com"}, {"myhost.example.com"});
}

TEST_F(Policy, RulesCoverWhatTheManualSays) {
    expect_verdicts({"--allow", "example.com"}, {"example.com:80", "example.com:443"},
                    {"a.example.com", "example.com:8080"});
    expect_verdicts({"--allow", "example.com:*", "--deny", "example.com:25"}, {"example.com:22"}, {"example.com:25"});
    expect_verdicts({"--allow", "example.com:*", "--deny", "example.com"}, {}, {"example.com:22"});
    expect_verdicts({"--allow", "http://example.com:8080/"}, {"example.com:8080"}, {"example.com:80"});
    expect_verdicts({"--allow", "10.0.0.0/8:5432", "--allow", "[2001:db8::7]:443"},
                    {"10.1.2.3:5432", "https://[2001:db8::7]/"}, {"11.0.0.1:5432", "10.1.2.3:22"});
    expect_verdicts({"--allow", "GET,HEAD example.com/packages/*"}, {"GET https://example.com/packages/a?b=c"},
                    {"PUT https://example.com/packages/a", "GET https://example.com/admin"});
}

TEST_F(Policy, BadRuleStopsTheRun) {
    for (const auto* rule :
         {"", "*", "a*.example.com", "example.com:0", "example.com:http", "a b", "10.0.0.0/33", "a..b"}) {
        EXPECT_THAT(inside({"--allow", rule}, "echo ran"), Stops(HasSubstr("--allow"))) << rule;
    }
}

TEST_F(Policy, ExplainNamesTheRuleAndItsOrigin) {
    write_trusted("[network]\nallow = ['*.example.com']\ndeny = ['*.ads.example.com']\n");
    EXPECT_THAT(explain("a.example.com"), Prints(AllOf(HasSubstr("*.example.com"), HasSubstr("devs-sandbox.toml:2"))));
    EXPECT_THAT(explain("a.ads.example.com"),
                AllOf(Exits(1), Out(AllOf(HasSubstr("*.ads.example.com"), HasSubstr("toml:3")))));
    EXPECT_THAT(explain("example.org:8080"), AllOf(Exits(1), Out(HasSubstr("--allow example.org:8080"))));
    EXPECT_THAT(explain("not a host"), Exits(125));
    expect_verdicts({"--allow", "GET example.net/a/*"}, {"https://example.net/a/b", "https://example.net/a/./b"},
                    {"https://example.net/a/../b", "https://example.net/./a/b"});
    EXPECT_EQ(dns_log(), "");
}

TEST_F(Policy, ShowGivesEachLinesOrigin) {
    write_config("[network]\nallow = ['user.example.com']\n");
    write_trusted("[network]\n\ndeny = ['project.example.com']\n");
    const auto shown = devs({"policy", "show", "--allow", "option.example.com", "--preset", "go", "--upstream-proxy",
                             "http://me:hunter2@own.example.com:3128"});
    for (const auto* line : {"user.example.com.*config.toml:2", "project.example.com.*devs-sandbox.toml:3",
                             "option.example.com.*--allow", "sum.golang.org.*preset go"}) {
        EXPECT_THAT(lines(shown.out), testing::Contains(testing::ContainsRegex(line))) << shown;
    }
    EXPECT_THAT(shown, Prints(Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace devs::test
