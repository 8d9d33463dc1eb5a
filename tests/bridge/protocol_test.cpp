#include <csignal>

#include "bridge/fixture.hpp"

namespace devs::test {
namespace {

using BridgeProtocol = Bridge;

std::string meta(const std::string& version = "2026-07-28") {
    return cat(R"("_meta":{"io.modelcontextprotocol/protocolVersion":")", version,
               R"(","io.modelcontextprotocol/clientCapabilities":{}})");
}

std::string stateless_shell(const std::string& command) {
    return request("tools/call",
                   cat(R"({"name":"shell_exec","arguments":{"command":)", in_quotes(command), "},", meta(), '}'));
}

const Strings shell_headers{"MCP-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: shell_exec"};
const std::string cancel_first = R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}})";
const std::string hold_lock = "flock lock sh -c 'touch started; sleep 600'";

TEST_F(BridgeProtocol, InitializeAgreesOnAVersion) {
    open();
    for (const auto& [asked, agreed] : Fields{{"2025-03-26", "2025-03-26"},
                                              {"2025-06-18", "2025-06-18"},
                                              {"2025-11-25", "2025-11-25"},
                                              {"1999-01-01", "2025-11-25"}}) {
        EXPECT_THAT(ask(request("initialize", cat(R"({"protocolVersion":")", asked, "\"}"))),
                    HasAll({{"result.protocolVersion", agreed}, {"result.capabilities.tools", "{}"}}));
    }
    EXPECT_THAT(ask(cat('[', request("ping"), ',', cancel_first, ',', shell_call("echo b", 2), ']')),
                HasAll({{"0.id", "1"}, {"1.result.structuredContent.stdout", "b\n"}}));
    EXPECT_THAT(close(), AllOf(Exits(0), Err(IsEmpty())));
}

TEST_F(BridgeProtocol, StatelessRequestsAreCheckedAgainstTheirHeaders) {
    start_session();
    const auto outcome = [&](const std::string& body, const Strings& headers) {
        const auto reply = post(body, shell_headers + headers);
        auto fields = parse_json(reply.body);
        return cat(reply.status, ' ', fields["error.code"], fields["result.resultType"]);
    };
    EXPECT_EQ(outcome(stateless_shell("true"), {}), "200 complete");
    EXPECT_EQ(outcome(stateless_shell("true"), {"Mcp-Name: =?base64?c2hlbGxfZXhlYw==?="}), "200 complete");
    EXPECT_EQ(outcome(stateless_shell("true"), {"Mcp-Name: read_file"}), "400 -32020");
    EXPECT_EQ(outcome(stateless_shell("true"), {"Mcp-Method:"}), "400 -32020");
    EXPECT_EQ(outcome(shell_call("true"), {}), "400 -32602");
    EXPECT_EQ(outcome(request("server/discover", '{' + meta() + '}'), {"Mcp-Method: server/discover"}), "200 complete");
    EXPECT_EQ(outcome(request("ping", '{' + meta() + '}'), {"Mcp-Method: ping"}), "404 -32601");
    EXPECT_EQ(outcome(request("tools/list", '{' + meta("2099-01-01") + '}'), {"MCP-Protocol-Version: 2099-01-01"}),
              "400 -32022");
}

TEST_F(BridgeProtocol, HttpNeedsTheTokenAndALocalCaller) {
    start_session();
    const auto status = [&](const Strings& headers) { return post(request("ping"), headers).status; };
    EXPECT_EQ(status({}), 200);
    EXPECT_EQ(status({"Authorization: bearer " + token, "Host: LOCALHOST:1", "Transfer-Encoding: chunked"}), 200);
    EXPECT_EQ(status({"Authorization:"}), 401);
    EXPECT_EQ(status({"Authorization: Bearer " + token.substr(1)}), 401);
    EXPECT_EQ(status({"Authorization: Bearer " + token.substr(0, 35) + "x"}), 401);
    EXPECT_EQ(status({"Host: evil.example.com"}), 403);
    EXPECT_EQ(status({"Host: localhost.example.com"}), 403);
    EXPECT_EQ(status({"Origin: http://evil.example.com"}), 403);
    EXPECT_EQ(status({"Origin: http://localhost:1"}), 403);
    EXPECT_EQ(status({"Origin: null"}), 403);
    EXPECT_EQ(status({"Content-Type: text/plain"}), 415);
    EXPECT_EQ(post("", {}, {"-X", "GET"}).status, 405);
    EXPECT_EQ(post(cancel_first).status, 202);
    EXPECT_THAT(must("ss -Hltnp | grep devs-sandbox | awk '{ print \"http://\" $4 \"/mcp\" }'"), endpoint + "\n");
    EXPECT_THAT(endpoint, StartsWith("http://127.0.0.1:"));
}

TEST_F(BridgeProtocol, BadMessagesGetAnErrorAndTheSessionLivesOn) {
    const auto nested = [](std::size_t levels) {
        return request("ping", cat(R"({"a":)", std::string(levels - 2, '['), std::string(levels - 2, ']'), '}'));
    };
    const std::vector<std::tuple<std::string, std::string, int>> cases{
        {"{nope", "-32700", 400},
        {"\"\xff\"", "-32700", 400},
        {nested(65), "-32700", 400},
        {"[]", "-32600", 400},
        {"7", "-32600", 400},
        {R"({"jsonrpc":"2.0","id":null,"method":"ping"})", "-32600", 400},
        // NOLINTNEXTLINE(bugprone-string-constructor): the size is the point.
        {request("ping", cat(R"({"a":")", std::string(16'000'000, 'x'), "\"}")), "-32600", 413},
        {request("resources/list"), "-32601", 200},
    };
    open();
    start_session();
    for (const auto& [message, code, status] : cases) {
        EXPECT_THAT(ask(message), Has("error.code", code));
        const auto reply = post(message);
        EXPECT_EQ(reply.status, status);
        EXPECT_THAT(parse_json(reply.body), Has("error.code", code));
    }
    EXPECT_THAT(ask("\r\n\xef\xbb\xbf" + nested(64) + "\r"), Has("result", "{}"));
    EXPECT_EQ(post(nested(64)).status, 200);
}

TEST_F(BridgeProtocol, CallsRunSideBySide) {
    open();
    server->write(shell_call("until [ -e go ]; do sleep 0.01; done; echo first", 7) + '\n');
    EXPECT_THAT(ask(shell_call("echo second", 8)), Has("id", "8"));
    write("go", "");
    EXPECT_THAT(parse_json(server->read_line()), HasAll({{"id", "7"}, {"result.structuredContent.stdout", "first\n"}}));
}

TEST_F(BridgeProtocol, CancelledCallIsKilledAndGetsNoAnswer) {
    open();
    server->write(shell_call(hold_lock) + '\n');
    ASSERT_TRUE(eventually([&] { return fs::exists(project / "started"); }));
    server->write(cancel_first + '\n');
    EXPECT_THAT(ask(shell_call("flock lock true", 2)), Has("id", "2"));
    EXPECT_THAT(close(), Prints(Not(HasSubstr(R"("id":1)"))));
    EXPECT_EQ(audit_log().count("tool_called", {{"outcome", "cancelled"}}), 1U);
}

TEST_F(BridgeProtocol, CancellationOvertakesTheCallsThatWaitTheirTurn) {
    open();
    std::string calls;
    for (int id = 1; id <= 32; ++id) calls += shell_call(cat("touch ", id, "; exec sleep 600"), id) + '\n';
    server->write(calls + shell_call("touch never", 33) + '\n' + shell_call("true", 34) + '\n');
    ASSERT_TRUE(eventually([&] { return names_in(project).size() >= 32; }));
    server->write(request("ping", "{}", 35) + '\n' + replace_all(cancel_first, ":1", ":33") + '\n');
    EXPECT_THAT(ask(cancel_first), Has("id", "34"));
    EXPECT_THAT(parse_json(server->read_line()), Has("id", "35"));
    EXPECT_FALSE(fs::exists(project / "never"));
}

TEST_F(BridgeProtocol, MoreCallsThanCanWaitAreAllAnswered) {
    std::string calls;
    for (int id = 0; id < 150; ++id) calls += shell_call("sleep 0.1", id) + std::string(id * 50, ' ') + '\n';
    EXPECT_EQ(must(R"(devs-sandbox mcp | grep '"exitCode":0' | sort -u | wc -l)", {.input = calls}), "150\n");
}

TEST_F(BridgeProtocol, OnlyTwoLargeMessagesAreReadAtOnce) {
    write("crowd.py", read_file(source_folder / "tests/bridge/crowd.py"));
    for (const char* transport : {"http", "relay"}) {
        EXPECT_THAT(inside({"--mcp"}, cat("python3 crowd.py ", transport)),
                    Prints("third: waits\nsmall: answered\nfirst: answered\nthird: answered\n"));
    }
}

TEST_F(BridgeProtocol, OverHttpOnlyItsOwnClientCancelsACall) {
    start_session();
    auto caller = start(curl({"Mcp-Session-Id: one"}) + Strings{"-d", shell_call(hold_lock)});
    ASSERT_TRUE(eventually([&] { return fs::exists(project / "started"); }));
    post(cancel_first, {"Mcp-Session-Id: two"});
    EXPECT_THAT(outside("flock -w 0.1 lock true"), Fails());
    post(cancel_first, {"Mcp-Session-Id: one"});
    EXPECT_THAT(outside("flock lock true"), Exits(0));
    EXPECT_THAT(caller.wait(), Prints(Not(HasSubstr("jsonrpc"))));
}

TEST_F(BridgeProtocol, HangingUpCancelsAStatelessCall) {
    start_session();
    const auto caller = start(curl(shell_headers) + Strings{"-d", stateless_shell(hold_lock)});
    ASSERT_TRUE(eventually([&] { return fs::exists(project / "started"); }));
    caller.signal(SIGKILL);
    EXPECT_THAT(outside("flock lock true"), Exits(0));
}

TEST_F(BridgeProtocol, SignalEndsTheServerWithItsCallsOnRecord) {
    open();
    server->write(shell_call(hold_lock) + '\n');
    ASSERT_TRUE(eventually([&] { return fs::exists(project / "started"); }));
    server->signal(SIGTERM);
    EXPECT_THAT(close(), Exits(0));
    const auto log = audit_log();
    EXPECT_THAT(log.find("tool_called").at(0), AllOf(Has("tool", "shell_exec"), Has("durationMs", testing::_)));
    EXPECT_EQ(log.events.back().at("event"), "session_ended");
}

TEST_F(BridgeProtocol, AgentInsideReachesTheToolsByHttpAndByTheRelay) {
    const Options options{.input = shell_call("echo $DEVS_SANDBOX") + '\n'};
    const auto answers = Prints(HasSubstr(R"("stdout":"1\n")"));
    EXPECT_THAT(
        inside({"--mcp"}, R"(curl -sS --oauth2-bearer $MCP_TOKEN --json @- http://$MCP_HOST:$MCP_PORT/mcp)", options),
        answers);
    EXPECT_THAT(inside({"--mcp"}, "env -i /mcp-server/mcp-server", options), answers);
    EXPECT_THAT(inside({"--mcp", "--phase", "research"}, "/mcp-server/mcp-server", options),
                Prints(HasSubstr("may not call")));
}

}  // namespace
}  // namespace devs::test
