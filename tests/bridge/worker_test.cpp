// The worker by itself, on its own wire. Outside a sandbox, a sanitized build can also leave its reports and counts.
#include "bridge/fixture.hpp"

namespace devs::test {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::Key;
using testing::Pair;

class Worker : public Bridge {
protected:
    void TearDown() override {
        if (server) {
            EXPECT_THAT(close(), Exits(0));
        }
    }

    // The result's fields, or `error`.
    Fields work(const std::string& tool, const std::string& fields) {
        if (!server) server.emplace(start({"socat", "-t", "60", "-", "EXEC:devs-sandbox-mcp --worker"}));
        Fields reply;
        for (const auto& [key, value] :
             ask(cat(R"({"tool":")", tool, R"(","project":")", project, "\",", fields, '}'))) {
            reply[key.starts_with("result.") ? key.substr(7) : key] = value;
        }
        return reply;
    }

    Fields query(const std::string& sql, const std::string& params = "[]", const std::string& file = "app.db") {
        return work("execute_query",
                    cat(R"("sql":)", in_quotes(sql), R"(,"database_path":")", file, R"(","params":)", params));
    }

    Fields inspect(const std::string& path) { return work("inspect_state", cat(R"("depth":3,"path":")", path, '"')); }

    Fields run_tests(const std::string& test_path = "", const std::string& command = "[]", int timeout_ms = 60'000) {
        return work("run_test_task",
                    cat(R"("test_path":")", test_path, R"(","command":)", command, R"(,"timeoutMs":)", timeout_ms));
    }

    Fields read_report(const std::string& report) {
        write("report", report);
        return run_tests("report", R"(["cat"])");
    }

    // A runner that notes its arguments, and copies `canned` to where an option says that its report goes.
    void stand_in(const Path& program, const std::string& canned) {
        write("canned", canned);
        write(program, R"(#!/bin/sh
            echo "$@" | sed 's|/tmp/[^ ]*|FILE|' >>arguments
            for word; do case $word in *=/tmp/*) cp canned "${word#*=}" ;; esac; done
            cat canned)",
              0755);
    }
};

testing::Matcher<const Fields&> Refuses(const std::string& words) {
    return Has("error", HasSubstr(words));
}

const std::string one_passes = R"(<testsuites><testsuite><testcase name="a"/></testsuite></testsuites>)";

TEST_F(Worker, BadRequestGetsAnErrorAndTheNextIsServed) {
    EXPECT_THAT(work("read_file", "]"), Refuses("not JSON"));
    EXPECT_THAT(work("shell_exec", R"("command":"true")"), Refuses("there is no tool"));
    EXPECT_THAT(work("write_file", R"("path":"a/b","content":"x\u0000y")"), Has("bytesWritten", "3"));
    EXPECT_EQ(read("a/b"), std::string("x\0y", 3));
    EXPECT_THAT(run({"devs-sandbox-mcp", "--help"}), AllOf(Exits(1), Err(HasSubstr("give no argument"))));
}

TEST_F(Worker, LongFileIsCutBetweenCharactersAndGoesOnFromThere) {
    write(home / "long", std::string(999'999, 'x') + "é and more");
    EXPECT_THAT(work("read_file", R"("path":"~/long")"),
                AllOf(Has("nextOffset", "999999"), Has("content", EndsWith("x\n[truncated: 11 bytes left out]\n"))));
    EXPECT_THAT(work("read_file", R"("path":"~/long","offset":999999)"),
                HasAll({{"content", "é and more"}, {"truncated", "false"}}));
}

TEST_F(Worker, FolderIsListedAndAPipeIsNeverWaitedFor) {
    must("mkdir b; mkfifo a");
    EXPECT_THAT(work("read_file", R"("path":".")"), HasAll({{"entries.0", "a"}, {"entries.1", "b/"}}));
    EXPECT_THAT(work("read_file", R"("path":"a")"), Refuses("not a regular file"));
    EXPECT_THAT(work("write_file", R"("path":"a/b/c","content":"")"), Refuses("cannot make the folder"));
}

TEST_F(Worker, EveryKindOfValueSurvivesAQuery) {
    write("app.db", "");
    EXPECT_THAT(query("/* a */ -- b\n select ? a, ? a, ? c, ? d, ? e, x'00ff' f, 1e999 g;", R"(["é",7,true,1.5,null])"),
                HasAll({{"rows.0.a", "é"},
                        {"rows.0.a:2", "7"},
                        {"rows.0.c", "1"},
                        {"rows.0.d", "1.5E0"},
                        {"rows.0.e", "null"},
                        {"rows.0.f.hex", "00ff"},
                        {"rows.0.g", "Inf"}}));
    EXPECT_THAT(query("with recursive n(i) as (select 1 union all select i from n) select zeroblob(50000) b from n"),
                HasAll({{"rowCount", "9"}, {"truncated", "true"}}));
}

TEST_F(Worker, QueryThatIsOutOfBoundsSaysWhy) {
    write("app.db", "");
    write(home / "other.db", "");
    EXPECT_THAT(query("\xef\xbb\xbf;pragma user_version = 1"), Refuses("must be a SELECT"));
    EXPECT_THAT(query("select 1; select 2"), Refuses("more than one statement"));
    EXPECT_THAT(query("select ?"), Refuses("takes 1 parameters"));
    EXPECT_THAT(query("select * from absent"), Refuses("no such table"));
    EXPECT_THAT(query("select 1", "[]", "../other.db"), Refuses("not in the project"));
    EXPECT_THAT(query("select 1", "[]", "."), Refuses("not a database file"));
}

TEST_F(Worker, ListenerIsShownWithItsProcess) {
    const auto& listener =
        serve(Side::workstation, "[::1]:4567", {"socat", "TCP6-LISTEN:4567,bind=[::1]", "-"}, {.user = user});
    const auto item_with = [](const Fields& list, const std::string& key, const std::string& value) {
        for (const auto& [name, text] : list) {
            if (name.ends_with('.' + key) && text == value) return name.substr(0, name.size() - key.size());
        }
        return std::string("absent");
    };
    const auto listeners = inspect("listeners");
    const auto socket = item_with(listeners, "port", "4567");
    EXPECT_THAT(
        listeners,
        HasAll({{socket + "address", "::1"}, {socket + "protocol", "tcp"}, {socket + "pid", cat(listener.pid())}}));
    const auto processes = inspect("processes");
    EXPECT_THAT(processes, Has(item_with(processes, "pid", cat(listener.pid())) + "command",
                               "socat TCP6-LISTEN:4567,bind=[::1] -"));
}

TEST_F(Worker, BrokenStateFileSpoilsNoOther) {
    use_empty("/run");
    write("/run/mcp-state/good.json", R"({"users":["ann"]})");
    write("/run/mcp-state/bad.json", "{");
    write("/run/mcp-state/notes.txt", "1");
    EXPECT_THAT(inspect("app"), testing::ElementsAre(Pair("state.bad", HasSubstr("bad.json: this is not JSON")),
                                                     Pair("state.good.users.0", "ann")));
    EXPECT_THAT(inspect("app/good/users/1"), Refuses("in this list of 1"));
    EXPECT_THAT(inspect("app/good/user"), Refuses("the keys are: users"));
    EXPECT_THAT(inspect("app/absent"), Refuses("the workload writes it"));
}

TEST_F(Worker, TapSubtestsAreNamedAfterTheirParents) {
    EXPECT_THAT(read_report("# Subtest: sum\n"
                            "    ok 1 - adds # SKIP\n"
                            "    not ok 2 - carries\n"
                            "      ---\n"
                            "      error: 'lost a one'\n"
                            "      stack: |-\n"
                            "        here\n"
                            "        there\n"
                            "      ...\n"
                            "not ok 1 - sum\n"
                            "not ok 2\n"
                            "# why\n"
                            "1..3\n"),
                HasAll({{"totalTests", "4"},
                        {"skippedTests", "1"},
                        {"failures.0.name", "sum > carries"},
                        {"failures.0.message", "lost a one"},
                        {"failures.0.stackTrace", "here\nthere"},
                        {"failures.1.name", "test 2"},
                        {"failures.1.message", "why"},
                        {"failures.2.message", "3 tests were planned, and 2 ran"}}));
}

TEST_F(Worker, DashesThatATestPrintsHideNoLaterFailure) {
    EXPECT_THAT(read_report("ok 1\n---\nnot ok 2 - b\n"), HasAll({{"passed", "false"}, {"failures.0.name", "b"}}));
}

TEST_F(Worker, JunitFailureWithoutWordsTakesWhatTheTestPrinted) {
    EXPECT_THAT(read_report(R"(<?xml version="1.0"?><testsuite><testcase><skipped/></testcase>
        <testcase classname="c" name="n"><failure/><system-err>one</system-err><system-out>two</system-out></testcase>
        </testsuite>)"),
                HasAll({{"totalTests", "2"},
                        {"skippedTests", "1"},
                        {"failures.0.name", "c > n"},
                        {"failures.0.message", "one"},
                        {"failures.0.stackTrace", "one\ntwo"}}));
    EXPECT_THAT(read_report("<testsuite><"), AllOf(Has("passed", "false"), Has("note", HasSubstr("cannot be read"))));
}

TEST_F(Worker, JestFileThatDoesNotLoadIsAFailure) {
    write("package.json", R"({"devDependencies":{"jest":"*"}})");
    stand_in("node_modules/.bin/jest", R"({"testResults":[
        {"status":"failed","assertionResults":[{"status":"passed"},{"status":"todo"},
            {"status":"failed","fullName":"sum carries","failureMessages":["lost a one\n    at sum.js:2"]}]},
        {"status":"failed","name":"b.js","message":"SyntaxError","assertionResults":[]}]})");
    EXPECT_THAT(run_tests("some"), HasAll({{"totalTests", "4"},
                                           {"skippedTests", "1"},
                                           {"failedTests", "2"},
                                           {"failures.0.message", "lost a one"},
                                           {"failures.1.name", "b.js"}}));
    EXPECT_EQ(read("arguments"), "--json --outputFile=FILE some\n");
}

TEST_F(Worker, VitestKeepsItsOptionsAndLosesItsFormatter) {
    write("package.json", R"({"scripts":{"test":"vitest --globals | false && touch after"}})");
    stand_in("node_modules/.bin/vitest", one_passes);
    EXPECT_THAT(run_tests(), HasAll({{"runner", "vitest"}, {"passed", "true"}}));
    EXPECT_EQ(read("arguments"), "--globals --watch=false --reporter=junit --outputFile.junit=FILE\n");
    EXPECT_TRUE(fs::exists(project / "after"));
}

TEST_F(Worker, NodeGetsTheTestFilesOfAFolderInPlaceOfTheScripts) {
    write("package.json", R"({"scripts":{"test":"node --test -r ./setup.js --test-reporter spec all.js"}})");
    stand_in("node_modules/.bin/node", "ok 1\n");
    for (const char* name : {"b.test.js", "a_test.mjs", "helper.js", "node_modules/c.test.js", "none/d.js"}) {
        write(Path("some") / name, "");
    }
    EXPECT_THAT(run_tests("some"), Has("passed", "true"));
    EXPECT_EQ(read("arguments"), "--test --test-reporter=tap -r ./setup.js some/a_test.mjs some/b.test.js\n");
    EXPECT_THAT(run_tests("some/none"), Refuses("no test file"));
}

TEST_F(Worker, OtherScriptIsRunAsItIs) {
    EXPECT_THAT(run_tests(), Refuses("found no tests"));
    write("package.json", "{");
    EXPECT_THAT(run_tests(), Refuses("package.json: this is not JSON"));
    write("package.json", R"({"scripts":{"pretest":"echo not ok","test":"echo ok"}})");
    EXPECT_THAT(run_tests(), HasAll({{"runner", "script"}, {"passed", "true"}, {"totalTests", "1"}}));
}

TEST_F(Worker, PytestComesFromTheProjectsEnvironment) {
    write("pyproject.toml", "[tool.pytest.ini_options]");
    write(".venv/bin/pytest", "");
    stand_in(".venv/bin/python", one_passes);
    EXPECT_THAT(run_tests(), HasAll({{"runner", "pytest"}, {"passed", "true"}}));
    EXPECT_EQ(read("arguments"), "-m pytest --junitxml=FILE\n");
}

TEST_F(Worker, MesonUsesTheBuildFolderThatIsThereButNotItsOldReport) {
    env["PATH"] = cat(project, "/bin:", env["PATH"]);
    stand_in("bin/meson", "");
    write("meson.build", "");
    write("out/meson-private/coredata.dat", "");
    write("out/meson-logs/testlog.junit.xml", one_passes);
    EXPECT_THAT(run_tests("name"), HasAll({{"runner", "meson"}, {"passed", "false"}, {"totalTests", "0"}}));
    EXPECT_EQ(read("arguments"), "test -C ./out name\n");
}

TEST_F(Worker, ConfiguredCommandHasItsPlacesFilledIn) {
    stand_in("runner", one_passes);
    const std::string command = R"(["./runner","--only={test_path}","--to={report}"])";
    EXPECT_THAT(run_tests("a", command), Has("passed", "true"));
    EXPECT_THAT(run_tests("", command), Has("passed", "true"));
    EXPECT_EQ(read("arguments"), "--only=a --to=FILE\n--to=FILE\n");
}

TEST_F(Worker, RunnerThatIsMissingOrLateDoesNotPass) {
    EXPECT_THAT(run_tests("", R"(["absent"])"), HasAll({{"passed", "false"}, {"exitCode", "127"}}));
    EXPECT_THAT(run_tests("", R"(["sleep","600"])", 50),
                AllOf(HasAll({{"passed", "false"}, {"timedOut", "true"}}), Not(Contains(Key("exitCode")))));
}

}  // namespace
}  // namespace devs::test
