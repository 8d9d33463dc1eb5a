// The tool bridge, with its tools in the container.

#include "docker/engines.hpp"

namespace devs::test {
namespace {

class Tools : public EitherEngine {};
FOR_BOTH_ENGINES(Tools);

const std::string greeting =
    R"({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18", )"
    R"("capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}})"
    "\n"
    R"({"jsonrpc": "2.0", "method": "notifications/initialized"})"
    "\n";

std::string call(const std::string& tool, const std::string& arguments) {
    return cat(R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": ")", tool,
               R"(", "arguments": {)", arguments, "}}}\n");
}

// Over stdio, in an image that holds the one file /nothing.
void expect_tools_in_the_bare_image(Process server) {
    const auto ask = [&](const std::string& request) {
        server.write(request);
        return server.read_line();
    };
    EXPECT_THAT(ask(greeting), HasSubstr("serverInfo"));
    EXPECT_THAT(ask(call("read_file", R"("path": "/")")), AllOf(HasSubstr("nothing"), Not(HasSubstr("usr"))));
    ask(call("write_file", R"("path": "note", "content": "written")"));
    EXPECT_THAT(server.wait(), Exits(0));
}

TEST_P(Tools, McpCommandWorksInAnImageWithNoLibc) {
    expect_tools_in_the_bare_image(start({product, "mcp", "--docker", "bare"}));
    EXPECT_EQ(must("cat note; stat -c ' %U' note"), "written tester\n");
    EXPECT_EQ(audit_log().count("tool_called", {{"tool", "write_file"}}), 1);
}

TEST_P(Tools, MountedServerWorksInAnImageWithNoLibc) {
    expect_tools_in_the_bare_image(
        start({product, "run", "--mcp", "--docker", "bare", "--", "/mcp-server/mcp-server"}));
    EXPECT_EQ(read("note"), "written");
}

const std::string post =
    "curl -sS -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' "
    "-H 'MCP-Protocol-Version: 2025-06-18' --data-binary @- ";
const std::string where_am_i = call("shell_exec", R"("command": "echo image=$FROM_IMAGE")");

TEST_P(Tools, VariablesLeadToTheEndpointInside) {
    EXPECT_THAT(inside(curl + Strings{"--mcp"},
                       cat("touch /mcp-server/new; ", post,
                           R"(-H "Authorization: Bearer $MCP_TOKEN" http://$MCP_HOST:$MCP_PORT/mcp)"),
                       {.input = where_am_i}),
                AllOf(Prints(HasSubstr("image=yes")), Err(HasSubstr("Read-only"))));
}

TEST_P(Tools, SessionCarriesTheContainersId) {
    const auto session = parse_json(must("devs-sandbox start work --mcp --docker busybox"));
    EXPECT_EQ(session.at("containerId") + '\n', containers());
    EXPECT_THAT(must(cat(client(), " inspect ", containers())), Not(HasSubstr(session.at("mcpToken"))));
    EXPECT_THAT(
        outside(cat(post, "-H 'Authorization: Bearer ", session.at("mcpToken"), "' ", session.at("mcpEndpoint")),
                {.input = where_am_i}),
        Prints(HasSubstr("image=yes")));
    EXPECT_THAT(devs({"stop", "work"}), Exits(0));
}

}  // namespace
}  // namespace devs::test
