// Who may call what, with which arguments, and what is left on record.
#include "bridge/fixture.hpp"

namespace devs::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

using BridgeAccess = Bridge;

const std::string greeter = R"(
[[mcp.tools]]
name = "greet"
description = "Say hello"
command = ["printf", "[%s]", "{who}", "--times={times}", "{tone}"]
roles = ["architect", "developer"]
phases = ["*"]
parameters.who = { type = "string" }
parameters.times = { type = "integer", required = false, minimum = 1, maximum = 9 }
parameters.tone = { choices = ["soft", "loud"], required = false }
)";

TEST_F(BridgeAccess, RoleAndPhaseDecideTheList) {
    for (const std::string role : {"researcher", "architect", "developer", "reviewer"}) {
        for (const std::string phase : {"research", "documentation", "distillation", "implementation"}) {
            Strings expected{"read_file", "inspect_state"};
            if (phase == "implementation" && (role == "developer" || role == "reviewer")) {
                expected.emplace_back("run_test_task");
            }
            if (phase == "implementation" && role == "developer") {
                expected = expected + Strings{"write_file", "shell_exec", "execute_query"};
            }
            open({"--role", role, "--phase", phase});
            EXPECT_THAT(tool_names(), UnorderedElementsAreArray(expected)) << role << ' ' << phase;
            close();
        }
    }
}

TEST_F(BridgeAccess, ForbiddenToolIs403AndDoesNotRunWhateverTheClientClaims) {
    start_session({"--mcp", "--role", "Reviewer"});
    const auto claim = request(
        "tools/call",
        R"({"name":"shell_exec","arguments":{"command":"touch ran"},"role":"developer","_meta":{"role":"developer"}})");
    EXPECT_EQ(post(claim, {"X-Agent-Role: developer"}).status, 403);
    EXPECT_FALSE(fs::exists(project / "ran"));
    EXPECT_EQ(parse_json(post(tool_call("nonesuch", "{}")).body).at("error.code"), "-32602");
    devs({"stop", "tools"});
    EXPECT_EQ(
        audit_log().count("tool_denied", {{"tool", "shell_exec"}, {"role", "reviewer"}, {"phase", "implementation"}}),
        1U);
    EXPECT_EQ(audit_log().count("tool_called"), 0U);

    start_session();
    EXPECT_EQ(post(claim).status, 200);
    EXPECT_TRUE(fs::exists(project / "ran"));
}

TEST_F(BridgeAccess, BadArgumentsNeverReachTheExecutor) {
    open();
    EXPECT_THAT(call("shell_exec"), IsError("must be given"));
    EXPECT_THAT(call("shell_exec", R"({"command":"touch ran","cwd":"/"})"), IsError("unknown argument"));
    EXPECT_THAT(call("shell_exec", R"({"command":["touch","ran"]})"), IsError("be a string"));
    EXPECT_THAT(call("shell_exec", R"({"command":"touch ran\u0000"})"), IsError("NUL"));
    EXPECT_THAT(call("shell_exec", R"("touch ran")"), IsError("object"));
    EXPECT_THAT(shell("touch ran #" + std::string(40'000, 'x')), IsError("at most"));
    EXPECT_THAT(call("inspect_state", R"({"path":"session","depth":1.5})"), IsError("integer"));
    EXPECT_THAT(call("inspect_state", R"({"path":"session","depth":-1})"), IsError("at least"));
    EXPECT_THAT(call("run_test_task", R"({"test_path":"--eval=1"})"), IsError("dash"));
    EXPECT_THAT(call("execute_query", R"({"sql":"select ?","database_path":"x","params":[[]]})"), IsError("list"));
    close();
    EXPECT_FALSE(fs::exists(project / "ran"));
    EXPECT_EQ(audit_log().count("tool_denied", {{"reason", "invalid_arguments"}}), 10U);
    EXPECT_EQ(audit_log().count("tool_called"), 0U);
}

TEST_F(BridgeAccess, PolicyChangesTheTable) {
    open(
        policy("[mcp]\nrole = 'architect'\ntools = [{ name = 'write_file', roles = ['architect'] },"
               " { name = 'read_file', roles = [] }]\n"));
    EXPECT_THAT(tool_names(), ElementsAre("inspect_state", "write_file"));
}

TEST_F(BridgeAccess, CustomToolGetsEachArgumentAsOneWord) {
    open(policy(greeter) + Strings{"--role", "architect", "--phase", "research"});
    EXPECT_THAT(call("greet", R"x({"who":"a b; $(id) {times}","times":2.0})x"),
                Has("stdout", "[a b; $(id) {times}][--times=2]"));
    EXPECT_THAT(call("greet", R"({"who":"x","tone":"loud"})"), Has("stdout", "[x][loud]"));
    EXPECT_THAT(call("greet", R"({"who":"--help"})"), IsError("dash"));
    EXPECT_THAT(call("greet", R"({"who":"x","times":10})"), IsError("at most 9"));
    EXPECT_THAT(call("greet", R"({"who":"x","tone":"rude"})"), IsError("soft, loud"));
    EXPECT_THAT(ask(request("tools/list")), HasAll({{"result.tools.2.inputSchema.properties.times.maximum", "9"},
                                                    {"result.tools.2.inputSchema.required.0", "who"},
                                                    {"result.tools.2.inputSchema.additionalProperties", "false"}}));
}

TEST_F(BridgeAccess, ProjectsToolNeedsTrustAndIsShown) {
    write("devs-sandbox.toml", greeter);
    EXPECT_THAT(devs({"mcp"}), AllOf(Exits(125), Err(HasSubstr("policy trust"))));
    EXPECT_THAT(devs({"policy", "trust"}), Prints(HasSubstr(R"(["printf", "[%s]")")));
    const auto shown = devs({"policy", "show"});
    EXPECT_THAT(shown, Prints(HasSubstr("devs-sandbox.toml:2")));
    open(policy(shown.out));
    EXPECT_THAT(call("greet", R"({"who":"x"})"), Has("stdout", "[x]"));
}

TEST_F(BridgeAccess, BadSettingsStopTheStartWithTheirLine) {
    const std::map<std::string, std::string> cases{
        {"role = 'develper'", "did you mean \"developer\""},
        {"test_command = 'make test'", "never a shell string"},
        {"origins = ['*']", "origin"},
        {"tools = [{ name = 'x', command = 'ls {a}' }]", "never a shell string"},
        {"tools = [{ name = 'x', comand = ['ls'] }]", "did you mean \"command\""},
        {"tools = [{ name = 'shell_exe', roles = [] }]", "shell_exec"},
        {"tools = [{ name = 'read_file', command = ['ls'] }]", "built in"},
        {"tools = [{ name = 'x', command = ['ls'], phases = ['later'] }]", "implementation"},
        {"tools = [{ name = 'x', command = ['ls', '{b}'], parameters.a = {} }]", "does not use {a}"},
        {"tools = [{ name = 'x', command = ['{a}'], parameters.a = {} }]", "program"},
        {"tools = [{ name = 'x', command = ['sh', '-c', 'ls {a}'], parameters.a = {} }]", "shell code"},
    };
    for (const auto& [line, words] : cases) {
        EXPECT_THAT(devs(Strings{"mcp"} + policy("[mcp]\n" + line)),
                    AllOf(Exits(125), Err(AllOf(HasSubstr("policy.toml:2"), HasSubstr(words)))));
    }
    EXPECT_THAT(inside({"--role", "reviewer"}, "true"), AllOf(Exits(125), Err(HasSubstr("--mcp"))));
}

TEST_F(BridgeAccess, SecretsAreMaskedEvenWhereACutSplitsOne) {
    env["API"] = "first-half/second-half";
    env["DEPLOY_TOKEN"] = "passed-in-the-clear";
    write(".env", "API=" + env["API"]);
    write("long", std::string(1'000'000 - 10, '.') + env["API"]);
    open({"--secret", "API@ok.example.com", "--env", "DEPLOY_TOKEN"});
    EXPECT_THAT(call("read_file", R"({"path":".env"})"), Has("content", "API=[secret API]"));
    EXPECT_THAT(shell("echo $MCP_TOKEN $DEPLOY_TOKEN"), Has("stdout", "[secret MCP_TOKEN] [secret DEPLOY_TOKEN]\n"));
    EXPECT_TRUE(contains(call("read_file", R"({"path":"long"})").at("content"), ".[secret API]\n[truncated"));
    EXPECT_THAT(call("read_file", R"({"path":".env","offset":5})"), Has("content", "[secret API]"));
    EXPECT_FALSE(contains(close().out, "first-half"));
}

TEST_F(BridgeAccess, TokenIsNewForEachSessionAndInNoFileOrArgumentList) {
    const auto session = start_session();
    EXPECT_THAT(token, testing::MatchesRegex("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
    EXPECT_THAT(devs({"exec", "tools", "--", "printenv", "MCP_TOKEN"}), Prints(token + "\n"));
    EXPECT_THAT(inside({"--mcp"}, "echo $MCP_TOKEN"), Prints(AllOf(testing::SizeIs(37), Not(HasSubstr(token)))));
    post(tool_call(token, "{}"));
    post(tool_call("read_file", R"({"path":"."})"));
    EXPECT_THAT(must("ps -eww -o args"), Not(HasSubstr(token)));
    EXPECT_THAT(outside("grep -rlF -f - ~ /run/user/1000 /srv", {.input = token}), Out(IsEmpty()));
    EXPECT_THAT(outside("grep -rlF -f - ~", {.input = session.at("sessionId")}), Prints(HasSubstr(".jsonl")));
}

TEST_F(BridgeAccess, SandboxHasTheServerOnlyWithTheOption) {
    EXPECT_THAT(
        inside({"--mcp"}, "echo $MCP_HOST; ls /mcp-server; ! touch /mcp-server/config.json && ! touch /mcp-server/x"),
        Prints("127.0.0.1\nconfig.json\nmcp-server\n"));
    EXPECT_THAT(inside({}, "! ls /mcp-server && ! env | grep MCP_"), Exits(0));
}

TEST_F(BridgeAccess, WebContainerGetsThePolicyAndItsPageMayCall) {
    const auto config = start_session({"--webcontainer", "https://App.example.com:443/", "--allow", "*.example.com",
                                       "--allow", "db.example.com:5432", "--deny", "ads.example.com"});
    EXPECT_THAT(config, AllOf(HasAll({{"allowedHosts.0", "*.example.com"}, {"deniedHosts.0", "ads.example.com"}}),
                              testing::SizeIs(5)));
    const std::string origin = "Origin: https://app.example.com";
    const auto preflight = post(
        "", {origin, "Authorization:", "Access-Control-Request-Headers: authorization,mcp-name"}, {"-X", "OPTIONS"});
    EXPECT_EQ(preflight.status, 204);
    EXPECT_THAT(preflight.head, HasSubstr("Access-Control-Allow-Headers: authorization,mcp-name\r\n"));
    EXPECT_THAT(post(request("ping"), {origin}).head,
                AllOf(HasSubstr(" 200 "), HasSubstr("Access-Control-Allow-" + origin)));
    EXPECT_EQ(post(request("ping"), {origin, "Authorization:"}).status, 401);
    EXPECT_EQ(post("", {"Origin: https://other.example.com"}, {"-X", "OPTIONS"}).status, 403);
}

}  // namespace
}  // namespace devs::test
