// `report`, on the logs of real runs and on logs made to be awkward.
#include <fstream>

#include "support/workstation.hpp"

namespace devs::test {
namespace {

using testing::ContainsRegex;

const Strings formats = {"", "--json", "--markdown", "--html"};

std::string event(const std::string& name, const std::string& fields, int time = 0) {
    return cat(R"({"event":")", name, R"(","timestampMs":)", 1'800'000'000'000 + time, R"(,"sessionId":"s",)", fields,
               "}\n");
}

std::string sample() {
    return event("session_started", R"("formatVersion":1,"command":"npm","project":"/p")") +
           event("egress_allowed", R"("host":"ok.example.com","port":443,"rule":"*.example.com","count":12)", 10) +
           event("egress_closed", R"("host":"ok.example.com","port":443,"bytesSent":999,"bytesReceived":2500000)", 20) +
           event("dns_blocked", R"("host":"no.example.org","reason":"not_allowed","count":3)", 30) +
           event("egress_failed", R"("host":"db.example.com","port":5432,"reason":"timed out")", 40) +
           event("session_ended", R"("exitStatus":7)", 1500);
}

class Report : public Workstation {
protected:
    Outcome report(std::string_view log, const std::string& format = "") {
        write("log", log);
        return outside("devs-sandbox report log " + format);
    }
};

TEST_F(Report, ShowsTheLastRunByDefault) {
    EXPECT_THAT(devs({"report"}), AllOf(Exits(125), Out(""), Err(HasSubstr("run"))));
    inside({}, "getent hosts earlier.example.com");
    inside({"--allow", "*.example.com", "--audit-log", "/srv/log"},
           "curl -s http://ok.example.com/small; curl -s http://ok.example.com/small; curl -s http://no.example.org/");
    auto fields = parse_json(devs({"report", "--json"}).out);
    EXPECT_THAT(fields, testing::IsSupersetOf(Fields{{"command", "sh"},
                                                     {"exitStatus", "6"},
                                                     {"hosts.0.host", "no.example.org"},
                                                     {"hosts.0.verdict", "refused"},
                                                     {"hosts.1.host", "ok.example.com"},
                                                     {"hosts.1.verdict", "allowed"},
                                                     {"hosts.1.connections", "2"},
                                                     {"hosts.1.rules.0", "*.example.com"}}));
    EXPECT_GT(parse_number(fields["hosts.1.bytesReceived"]), 2048U);
    EXPECT_FALSE(fields.contains("hosts.2.host"));
}

TEST_F(Report, RefusedNameCountsOnceForEachTry) {
    inside({}, "curl -s no.example.org; curl -s no.example.org; dig AAAA v6.example.org");
    EXPECT_GT(audit_log().count("dns_blocked", {{"host", "no.example.org"}}), 2);
    EXPECT_THAT(devs({"report"}),
                Prints(AllOf(ContainsRegex("no.example.org +refused +0 +2 "),
                             ContainsRegex("v6.example.org +refused +0 +1 "), HasSubstr("0 connections, 3 refused"))));
}

TEST_F(Report, HostThatTheAddressGuardRefusedHasNoConnection) {
    inside({"--allow", "*.example.com"}, "curl -s http://intranet.example.com/ https://intranet.example.com/");
    EXPECT_THAT(devs({"report"}), Prints(AllOf(ContainsRegex("intranet.example.com +refused +0 +2 "),
                                               HasSubstr("0 connections, 2 refused"))));
}

TEST_F(Report, TableHasVerdictConnectionsBytesAndRule) {
    EXPECT_THAT(report(sample()),
                Prints(AllOf(ContainsRegex("no.example.org +refused +0 +3 "),
                             ContainsRegex(R"(ok.example.com +allowed +12 +0 +999 B +2.5 MB +\*.example.com)"),
                             ContainsRegex("db.example.com:5432 +failed .* timed out"),
                             HasSubstr("2027-01-15 08:00:00 UTC, 1.5 s, exit status 7"))));
    EXPECT_THAT(report(sample(), "--markdown"),
                Prints(HasSubstr("\n| `ok.example.com` | allowed | 12 | 0 | 999 B | 2.5 MB | `*.example.com` |\n")));
    EXPECT_THAT(report(sample(), "--json --html"), AllOf(Exits(125), Out("")));
}

TEST_F(Report, RefusedRequestAndMisdirectedSecretShowOnAnAllowedHost) {
    const auto log = sample() +
                     event("egress_blocked", R"("host":"ok.example.com","method":"PUT","path":"/pkg","reason":"no")") +
                     event("secret_misdirected", R"("host":"ok.example.com","secret":"TOKEN")");
    EXPECT_THAT(report(log), Prints(ContainsRegex("ok.example.com +partly refused +12 +1 .*PUT /pkg.*TOKEN")));
}

TEST_F(Report, RunWithoutTrafficSaysSo) {
    inside({}, "true");
    EXPECT_THAT(devs({"report"}), Prints(HasSubstr("No host")));
    EXPECT_THAT(devs({"report", "--html"}), Prints(HasSubstr("No host")));
    EXPECT_EQ(parse_json(devs({"report", "--json"}).out)["totals.connections"], "0");
}

TEST_F(Report, HarmlessDifferencesChangeNothing) {
    const auto clean = report(sample(), "--json").out;
    for (const auto& log :
         {"\xef\xbb\xbf" + replace_all(sample(), "\n", "\r\n"), "\n" + replace_all(sample(), "\n", "\n \n"),
          cat(trim(sample())), sample() + R"({"event":"egress_blocked","timest)",
          sample() + event("from_the_future", R"("host":"x","more":[{}])"),
          replace_all(sample(), "ok.example.com", "OK.Example.com")}) {
        EXPECT_THAT(report(log, "--json"), AllOf(Prints(clean), Err(""))) << log;
    }
}

TEST_F(Report, SessionsAddUpAndDamageBetweenThemIsMentioned) {
    const auto log = sample() + "{\"event\":\"egr\n" + event("dns_blocked", R"("host":"x","count":-1)") + sample();
    EXPECT_THAT(report(log), Prints(AllOf(HasSubstr("2 sessions"), HasSubstr("2 damaged lines"),
                                          HasSubstr("24 connections, 6 refused"))));
}

TEST_F(Report, OtherFilesGetAnErrorThatNamesThem) {
    for (const auto* text : {"", "hello\n", "{\"name\": \"package\"}\n", "[1, 2]\n"}) {
        EXPECT_THAT(report(text), AllOf(Exits(125), Out(""), Err(HasSubstr("log is not an audit log")))) << text;
    }
    for (const auto* file : {"/dev/zero", "/usr/bin/true", "/srv", "/srv/missing"}) {
        EXPECT_THAT(devs({"report", file}), AllOf(Exits(125), Out(""), Err(HasSubstr(file))));
    }
    EXPECT_THAT(report(event("session_started", R"("formatVersion":2)")), AllOf(Exits(125), Err(HasSubstr("newer"))));
}

TEST_F(Report, HostileNamesStayText) {
    const std::string name =
        "<img src=x>\"'`|[a](b)\x1b[2k\n::error::forged\xe2\x80\xae";  // NOLINT(misc-misleading-bidirectional)
    const auto quoted = in_quotes(name);
    const auto log = event("session_started", cat("\"command\":", quoted, ",\"project\":", quoted)) +
                     event("egress_blocked", cat("\"host\":", quoted, ",\"rule\":", quoted, ",\"path\":", quoted));
    for (const auto& format : formats) {
        EXPECT_THAT(report(log, format),
                    Prints(AllOf(HasSubstr("forged"), Not(HasSubstr("\x1b")), Not(HasSubstr("\n::")),
                                 Not(HasSubstr(name.substr(name.size() - 3))))));
    }
    EXPECT_EQ(parse_json(report(log, "--json").out)["hosts.0.host"], name);
    EXPECT_THAT(report(log, "--html"), Out(Not(HasSubstr("<img"))));
    EXPECT_THAT(report(log, "--markdown"), Out(ContainsRegex("\n\\| `[^`|<]+` (\\| [^|]+ ){5}\\| `[^`|<]+` \\|\n")));
}

TEST_F(Report, MillionNamesFitIn50MBAndTheTotalsStayRight) {
    std::ofstream log(project / "log");
    for (int number = 0; number < 1'000'000; ++number) {
        log << R"({"event":"dns_blocked","timestampMs":)" << number << R"(,"host":")" << number << ".example.org\"}\n";
    }
    log << sample() << std::flush;
    const auto outcome = run({"python3", "-c", R"(import resource, subprocess, sys
subprocess.run(["devs-sandbox", "report", "--html", "log"], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr))"});
    EXPECT_THAT(outcome, Prints(AllOf(HasSubstr(">1000003<"), HasSubstr("(other)"), HasSubstr("ok.example.com"))));
    EXPECT_LT(parse_number(trim(outcome.err)).value(), 50'000);
}

}  // namespace
}  // namespace devs::test
