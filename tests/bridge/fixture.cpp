#include "bridge/fixture.hpp"

#include <csignal>

#include "base/error.hpp"

namespace devs::test {

std::string request(const std::string& method, const std::string& params, int id) {
    return cat(R"({"jsonrpc":"2.0","id":)", id, R"(,"method":")", method, R"(","params":)", params, '}');
}

std::string tool_call(const std::string& tool, const std::string& arguments, int id) {
    return request("tools/call", cat(R"({"name":)", in_quotes(tool), R"(,"arguments":)", arguments, '}'), id);
}

std::string shell_call(const std::string& command, int id) {
    return tool_call("shell_exec", cat(R"({"command":)", in_quotes(command), '}'), id);
}

testing::Matcher<const Fields&> Has(const std::string& key, const testing::Matcher<const std::string&>& value) {
    return testing::Contains(testing::Pair(key, value));
}

testing::Matcher<const Fields&> HasAll(const Fields& fields) {
    return testing::IsSupersetOf(fields);
}

testing::Matcher<const Fields&> IsError(const std::string& words) {
    return AllOf(Has("isError", "true"), Has("error", HasSubstr(words)));
}

// Not by a kill, after which a sanitized build would leave no counts.
void Bridge::TearDown() {
    if (server && server->running()) {
        server->signal(SIGTERM);
        server->wait();
    }
    if (!endpoint.empty()) devs({"stop", "tools"});
}

void Bridge::open(const Strings& options) {
    server.emplace(start(Strings{product, "mcp"} + options));
}

Fields Bridge::ask(const std::string& message) {
    server->write(message + '\n');
    return parse_json(server->read_line());
}

Fields Bridge::call(const std::string& tool, const std::string& arguments) {
    Fields result;
    for (const auto& [key, value] : ask(tool_call(tool, arguments))) {
        constexpr std::string_view prefix = "result.structuredContent.";
        if (key.starts_with(prefix)) result[key.substr(prefix.size())] = value;
        if (key == "result.isError") result["isError"] = value;
        if (key.starts_with("error.")) result[key] = value;
    }
    return result;
}

Fields Bridge::shell(const std::string& command) {
    return call("shell_exec", cat(R"({"command":)", in_quotes(command), '}'));
}

Strings Bridge::tool_names() {
    const auto list = ask(request("tools/list"));
    Strings names;
    while (list.contains(cat("result.tools.", names.size(), ".name"))) {
        names.push_back(list.at(cat("result.tools.", names.size(), ".name")));
    }
    return names;
}

Outcome Bridge::close() {
    return server->wait();
}

Fields Bridge::start_session(const Strings& options) {
    const auto outcome = devs(Strings{"start", "tools"} + options);
    if (outcome.status != 0) fail("cannot start the session: ", testing::PrintToString(outcome));
    auto session = parse_json(outcome.out);
    endpoint = session.at(session.contains("mcpEndpoint") ? "mcpEndpoint" : "mcp.endpoint");
    token = session.at(session.contains("mcpToken") ? "mcpToken" : "mcp.token");
    return session;
}

Strings Bridge::curl(const Strings& headers) {
    std::map<std::string, std::string> by_name;
    for (const auto& header :
         Strings{"Authorization: Bearer " + token, "Content-Type: application/json", "Expect:"} + headers) {
        by_name[header.substr(0, header.find(':'))] = header;
    }
    Strings words{"curl", "-sS", "--include", endpoint};
    for (const auto& [name, header] : by_name) words = words + Strings{"-H", header};
    return words;
}

HttpReply Bridge::post(const std::string& body, const Strings& headers, const Strings& curl_options) {
    const auto outcome = run(curl(headers) + Strings{"--data-binary", "@-"} + curl_options, {.input = body});
    if (outcome.status != 0) fail("curl failed: ", testing::PrintToString(outcome));
    const auto head_end = outcome.out.find("\r\n\r\n");
    return {std::stoi(outcome.out.substr(9, 3)), outcome.out.substr(0, head_end + 2), outcome.out.substr(head_end + 4)};
}

Strings Bridge::policy(const std::string& text) {
    return {"--policy", write(scratch / "policy.toml", text)};
}

}  // namespace devs::test
