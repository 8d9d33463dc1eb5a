#include "bridge/fixture.hpp"

namespace devs::test {
namespace {

class BridgeTools : public Bridge {
protected:
    void make_database(const Path& file) {
        must(cat("python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' ",
                 file),
             {.input =
                  "create table t(id integer primary key, name text); insert into t values (1, 'one'), (2, 'two');"});
    }

    Fields query(const std::string& sql, const std::string& params = "[]", const std::string& file = "app.db") {
        return call("execute_query",
                    cat(R"({"sql":)", in_quotes(sql), R"(,"database_path":")", file, R"(","params":)", params, '}'));
    }

    Fields inspect(const std::string& path, const std::string& more = "") {
        return call("inspect_state", cat(R"({"path":")", path, '"', more, '}'));
    }
};

TEST_F(BridgeTools, ShellReturnsBothStreamsAndTheStatus) {
    open();
    EXPECT_THAT(shell("printf 'a\\377\\0'; echo b >&2; cat; exit 3"),
                HasAll({{"exitCode", "3"}, {"stdout", cat("a\ufffd", '\0')}, {"stderr", "b\n"}, {"isError", "true"}}));
    EXPECT_THAT(shell("sleep 600 & pwd"), HasAll({{"stdout", cat(project, '\n')}, {"isError", "false"}}));
}

TEST_F(BridgeTools, LongOutputKeepsItsEndsAroundAMark) {
    open();
    const auto result = shell("seq 1000000");
    EXPECT_EQ(result.at("truncated"), "true");
    const auto& out = result.at("stdout");
    EXPECT_TRUE(out.starts_with("1\n2\n") && out.ends_with("\n1000000\n") &&
                contains(out, "[truncated: 6638896 bytes left out]"));
}

TEST_F(BridgeTools, CallsStopAtTheTimeLimit) {
    make_database("app.db");
    open({"--tool-timeout", "1s"});
    EXPECT_THAT(shell("echo so far; sleep 600"), AllOf(IsError("--tool-timeout"), Has("stdout", "so far\n")));
    EXPECT_THAT(query("with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"),
                IsError("--tool-timeout"));
    close();
    EXPECT_EQ(audit_log().count("tool_called", {{"outcome", "timed_out"}}), 2U);
}

TEST_F(BridgeTools, FilesAreWrittenAndReadBack) {
    open();
    EXPECT_THAT(call("write_file", R"({"path":"a/b/c.txt","content":"é\r\n"})"), Has("bytesWritten", "4"));
    EXPECT_EQ(read("a/b/c.txt"), "é\r\n");
    EXPECT_THAT(call("read_file", R"({"path":"a/b/c.txt"})"), HasAll({{"content", "é\r\n"}, {"truncated", "false"}}));
    EXPECT_THAT(call("read_file", R"({"path":"a"})"), Has("entries.0", "b/"));

    write("long", std::string(999'999, 'x') + "éz");
    EXPECT_EQ(call("read_file", R"({"path":"long"})").at("nextOffset"), "999999");
    EXPECT_THAT(call("read_file", R"({"path":"long","offset":999999})"), Has("content", "éz"));
    must("mkfifo pipe");
    EXPECT_THAT(call("read_file", R"({"path":"pipe"})"), IsError("not a regular file"));
    EXPECT_THAT(call("read_file", R"({"path":"/dev/zero"})"), IsError("not a regular file"));
}

TEST_F(BridgeTools, NewFilesFollowTheCallersUmask) {
    must("umask 027; devs-sandbox mcp", {.input = tool_call("write_file", R"({"path":"new","content":""})")});
    EXPECT_EQ(must("stat -c %a new"), "640\n");
}

TEST_F(BridgeTools, LargeWritesWaitTheirTurn) {
    std::string calls;
    for (int id = 0; id < 5; ++id) {
        calls += tool_call("write_file",
                           cat(R"({"path":")", id, R"(","content":")", std::string(1'000'000, 'x'), "\"}"), id) +
                 '\n';
    }
    EXPECT_EQ(lines(must("devs-sandbox mcp", {.input = calls})).size(), 5U);
    EXPECT_EQ(must("cat 0 1 2 3 4 | wc -c"), "5000000\n");
}

TEST_F(BridgeTools, FileToolsSeeOnlyWhatTheSandboxDoes) {
    const auto secret = write(home / "notes/secret", "private");
    must("git init -q . && ln -s ~/notes/secret link");
    open();
    EXPECT_THAT(call("read_file", R"({"path":"link"})"), IsError("No such file"));
    EXPECT_THAT(call("write_file", R"({"path":".git/hooks/pre-commit","content":""})"), IsError("Read-only"));
    close();
    open({"--read", secret});
    EXPECT_THAT(call("read_file", R"({"path":"link"})"), Has("content", "private"));
}

TEST_F(BridgeTools, WorkerThatIsKilledOrStoppedIsNoLoss) {
    write("file", "text");
    open();
    for (const std::string signal : {"KILL", "STOP", "KILL"}) {
        EXPECT_THAT(call("read_file", R"({"path":"file"})"), Has("content", "text"));
        EXPECT_THAT(shell(cat("kill -", signal, " $(pgrep -x mcp-server)")), Has("exitCode", "0"));
    }
    EXPECT_THAT(call("read_file", R"({"path":"file"})"), Has("content", "text"));
}

TEST_F(BridgeTools, QueriesBindTheirParameters) {
    make_database("app.db");
    open();
    EXPECT_THAT(query("insert into t(name) values (?), (?)", R"(["'); drop table t; --", null])"),
                Has("rowCount", "2"));
    EXPECT_THAT(query("/* which */ SELECT * from t where id > ?; -- these", "[2]"),
                HasAll({{"rowCount", "2"}, {"rows.0.name", "'); drop table t; --"}, {"rows.1.name", "null"}}));
    EXPECT_THAT(query("update t set name = 'x' where id = 1 returning id"),
                HasAll({{"rowCount", "1"}, {"rows.0.id", "1"}}));
    EXPECT_THAT(ask(tool_call("execute_query", R"({"sql":"select ? p","database_path":"app.db","params":[19.99]})")),
                Has("result.content.0.text", HasSubstr(R"("p":19.99})")));
    EXPECT_THAT(query("delete from t"), Has("rowCount", "4"));
    EXPECT_THAT(query("select x'00ff' a, 1e999 a, ? b", "[true]"),
                HasAll({{"rows.0.a.hex", "00ff"}, {"rows.0.a:2", "Inf"}, {"rows.0.b", "1"}}));
    EXPECT_EQ(query("with recursive n(i) as (select 1 union all select i + 1 from n) select zeroblob(9000) from n")
                  .at("truncated"),
              "true");
}

TEST_F(BridgeTools, QueriesAreOneStatementOnAProjectsDatabase) {
    make_database("app.db");
    make_database(scratch / "other.db");
    must("ln -s /srv/other.db link.db");
    open({"--write", scratch});
    for (const auto* sql :
         {"drop table t", "pragma journal_mode = wal", "attach 'new.db' as n", "vacuum into 'new.db'", ";"}) {
        EXPECT_THAT(query(sql), IsError("must be a SELECT")) << sql;
    }
    EXPECT_THAT(query("delete from t; select 1"), IsError("more than one"));
    EXPECT_THAT(query("select load_extension('x')"), IsError("not authorized"));
    EXPECT_THAT(query("select ?"), IsError("takes 1"));
    EXPECT_THAT(query("select 1" + std::string(9993, ' ')), IsError("10000"));
    EXPECT_THAT(query("select 1", "[]", "new.db"), IsError("No such file"));
    EXPECT_THAT(query("select 1", "[]", "link.db"), IsError("not in the project"));
    EXPECT_FALSE(fs::exists(project / "new.db"));
    EXPECT_THAT(query("select * from t" + std::string(9985, ' ')), Has("rowCount", "2"));
}

TEST_F(BridgeTools, AppStateIsPrunedBelowTheDepth) {
    open();
    shell(R"(cd $MCP_STATE_DIR; echo '{"a":{"b":{"c":{"d":[5]},"n":1}}}' > shop.json; echo '{' > torn.json)");
    EXPECT_THAT(inspect("app/shop"), HasAll({{"state.a.b.c", "[pruned]"}, {"state.a.b.n", "1"}}));
    EXPECT_THAT(inspect("app/shop", R"(,"depth":5)"), Has("state.a.b.c.d.0", "5"));
    EXPECT_THAT(inspect("app/shop/a/b/c/d/0"), Has("state", "5"));
    EXPECT_THAT(inspect("app", R"(,"depth":1)"), Has("state.shop", "[pruned]"));
    EXPECT_THAT(inspect("app/shop/z"), IsError("the keys are: a"));
    EXPECT_THAT(inspect("app/torn"), IsError("not JSON"));
    EXPECT_THAT(inspect("app/../../etc/passwd"), IsError("there is no"));
    EXPECT_THAT(inspect("weather"), IsError("session, processes"));
}

TEST_F(BridgeTools, StateShowsThisSandboxAlone) {
    const Strings log{"--audit-log", scratch / "shared.jsonl"};
    inside(log, "curl -s http://earlier.example.com");
    open(log);
    const auto pid = shell("socat TCP-LISTEN:8123,bind=127.0.0.1 - >/dev/null 2>&1 & printf $!").at("stdout");
    shell("curl -s http://no.example.com");
    ASSERT_TRUE(eventually([&] { return contains(testing::PrintToString(inspect("listeners")), "8123"); }));
    EXPECT_THAT(inspect("listeners"), testing::Contains(testing::Pair(testing::EndsWith(".pid"), pid)));
    EXPECT_THAT(testing::PrintToString(inspect("processes")),
                AllOf(HasSubstr("socat TCP-LISTEN"), Not(HasSubstr("nginx"))));
    EXPECT_THAT(inspect("egress"),
                AllOf(HasAll({{"state.hosts.0.host", "no.example.com"}, {"state.hosts.0.verdict", "refused"}}),
                      Not(Has("state.hosts.1.host", testing::_))));
    EXPECT_THAT(inspect("session"), HasAll({{"state.project", project}, {"state.toolTimeoutMs", "300000"}}));
}

TEST_F(BridgeTools, NodeTestsAreFoundAndRead) {
    write("package.json", R"({"scripts":{"test":"node --test"}})");
    write("good/one.test.js", "require('node:test').test('fine', () => {});");
    write("sum.test.js", R"(const { describe, it } = require('node:test');
        describe('sum', () => { it('adds', () => {}); it('carries', () => { throw new Error('lost a one'); }); });)");
    open();
    EXPECT_THAT(
        call("run_test_task"),
        AllOf(
            HasAll(
                {{"passed", "false"}, {"totalTests", "3"}, {"failedTests", "1"}, {"failures.0.message", "lost a one"}}),
            Has("failures.0.name", testing::EndsWith("sum > carries")),
            Has("failures.0.stackTrace", HasSubstr("sum.test.js:2"))));
    EXPECT_THAT(call("run_test_task", R"({"test_path":"good"})"), HasAll({{"passed", "true"}, {"totalTests", "1"}}));
}

TEST_F(BridgeTools, WholeTestScriptCounts) {
    write("setup.cjs", "globalThis.ready = require('fs').existsSync('built')");
    write("a.test.js", "require('node:test')('a', () => require('assert').ok(globalThis.ready))");
    write("package.json", R"({"scripts": {"pretest": "touch built",
        "test": "node --test --require ./setup.cjs --test-reporter spec a.test.js && test -e fine"}})");
    open();
    EXPECT_THAT(call("run_test_task"), HasAll({{"passed", "false"}, {"totalTests", "1"}, {"failedTests", "0"}}));
    EXPECT_THAT(call("run_test_task", R"({"test_path":"a.test.js"})"), Has("passed", "true"));
    write("fine", "");
    EXPECT_THAT(call("run_test_task"), Has("passed", "true"));
}

TEST_F(BridgeTools, ConfiguredCommandMayPrintTapOrJunit) {
    open(policy("[mcp]\ntest_command = ['cat']"));
    const auto results_of = [&](const std::string& report) {
        write("report", report);
        return call("run_test_task", R"({"test_path":"report"})");
    };
    EXPECT_THAT(results_of("\xef\xbb\xbf"
                           "1..3\r\nok 1\r\nnot ok 2 - b \\# 2\r\n# why\r\nnot ok 3 # todo later\r\n"),
                HasAll({{"passed", "false"},
                        {"totalTests", "3"},
                        {"failedTests", "1"},
                        {"failures.0.name", "b # 2"},
                        {"failures.0.message", "why"}}));
    EXPECT_THAT(results_of("1..2\nok 1\n"), Has("failures.0.message", HasSubstr("2 tests were planned")));
    EXPECT_THAT(results_of("ok 1\nBail out! no database\n"), Has("passed", "false"));
    EXPECT_THAT(
        results_of(
            R"(<testsuite><testcase name="a"/><testcase name="b"><error message="1 &lt; 2"><![CDATA[at <b>]]></error></testcase></testsuite>)"),
        HasAll({{"totalTests", "2"}, {"failures.0.message", "1 < 2"}, {"failures.0.stackTrace", "at <b>"}}));
    EXPECT_THAT(results_of("<testsuite><testc"),
                AllOf(Has("passed", "false"), Has("note", HasSubstr("cannot be read"))));
    EXPECT_THAT(results_of("all well\n"), HasAll({{"passed", "false"}, {"output", "all well\n"}}));
}

TEST_F(BridgeTools, ReportOfAnEarlierRunDoesNotCount) {
    write("reports/old.xml", R"(<testsuite><testcase name="old"><failure/></testcase></testsuite>)");
    write("new.xml", R"(<testsuite><testcase name="new"/></testsuite>)");
    open(policy(cat("[mcp]\ntest_command = ['cp', 'new.xml', '{report}']\ntest_report = '", project, "/reports'")));
    EXPECT_THAT(call("run_test_task"), HasAll({{"passed", "true"}, {"totalTests", "1"}}));
}

TEST_F(BridgeTools, ProjectWithoutTestsSaysWhatToSet) {
    open();
    EXPECT_THAT(call("run_test_task"), IsError("test_command"));
}

}  // namespace
}  // namespace devs::test
