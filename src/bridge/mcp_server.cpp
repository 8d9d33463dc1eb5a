#include "bridge/mcp_server.hpp"

#include "base/digest.hpp"
#include "bridge/parameters.hpp"

namespace devs {
namespace {

constexpr std::string_view stateless_version = "2026-07-28";
constexpr std::string_view newest_handshake_version = "2025-11-25";
constexpr std::string_view handshake_versions = "2025-11-25 2025-06-18 2025-03-26";
constexpr std::string_view batch_version = "2025-03-26";
constexpr std::string_view version_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr std::size_t max_batch_size = 32;

enum Code {
    parse_error = -32700,
    invalid_request = -32600,
    method_not_found = -32601,
    invalid_params = -32602,
    header_mismatch = -32020,
    unsupported_version = -32022,
    forbidden = 403,  // JSON-RPC leaves positive codes to the application.
};

struct Fault {
    int status;
    Code code;
    std::string message;
    json::value data;
};

McpReply reply_with(const json::value& id, const Fault& fault) {
    json::object error{{"code", static_cast<int>(fault.code)}, {"message", json_text(fault.message)}};
    if (!fault.data.is_null()) error["data"] = fault.data;
    return {fault.status, cat(R"({"jsonrpc":"2.0","id":)", to_json(id), R"(,"error":)", to_json(error), '}')};
}

json::object server_info() {
    return {{"name", "devs-sandbox"}, {"version", DEVS_VERSION}};
}

McpReply reply_with(const json::value& id, json::object result, bool is_stateless) {
    if (is_stateless) {
        result["resultType"] = "complete";
        result["_meta"].emplace_object()["io.modelcontextprotocol/serverInfo"] = server_info();
    }
    return {200, cat(R"({"jsonrpc":"2.0","id":)", to_json(id), R"(,"result":)", to_json(std::move(result)), '}')};
}

McpServer::Work ready(McpReply reply) {
    return [reply = std::move(reply)] { return reply; };
}

json::array supported_versions() {
    json::array versions;
    versions.emplace_back(stateless_version);
    for (const auto version : split(handshake_versions, " ")) versions.emplace_back(version);
    return versions;
}

Fault unsupported(std::string_view version) {
    return {400, unsupported_version, "Unsupported protocol version",
            json::object{{"supported", supported_versions()}, {"requested", json_text(version)}}};
}

std::optional<std::string> header_text(const Head& head, std::string_view name) {
    const auto value = head.field(name);
    if (!value) return std::nullopt;
    if (!matches_glob("=?base64?*?=", *value)) return std::string(*value);
    return from_base64(value->substr(9, value->size() - 11));
}

bool is_stateless(const json::value& message, const Caller& caller) {
    const auto& meta = member(member(message, "params"), "_meta");
    return !member(meta, version_key).is_null() || text_of(message, "method") == "server/discover" ||
           (caller.head != nullptr && caller.head->field("mcp-protocol-version") == stateless_version);
}

void check_stateless(const json::value& message, const Head* head) {
    const auto& params = member(message, "params");
    const auto& meta = member(params, "_meta");
    const auto version = text_of(meta, version_key);
    if (version.empty() || !member(meta, capabilities_key).is_object()) {
        throw Fault{400, invalid_params, cat("params._meta needs ", version_key, " and ", capabilities_key)};
    }
    const auto method = text_of(message, "method");
    const auto mismatch = [](std::string_view name) {
        return Fault{400, header_mismatch, cat("the header ", name, " is missing or differs from the body")};
    };
    if (head != nullptr && head->field("mcp-protocol-version") != version) throw mismatch("MCP-Protocol-Version");
    if (version != stateless_version) throw unsupported(version);
    if (head == nullptr) return;
    if (head->field("mcp-method") != method) throw mismatch("Mcp-Method");
    if (method == "tools/call" && header_text(*head, "mcp-name") != text_of(params, "name")) throw mismatch("Mcp-Name");
}

// Throws a Fault.
void check_request(const json::value& message, bool is_stateless, const Head* head) {
    if (is_stateless) return check_stateless(message, head);
    const auto version = head == nullptr ? std::nullopt : head->field("mcp-protocol-version");
    if (version && !matches_any(handshake_versions, *version)) throw unsupported(*version);
}

json::object introduction() {
    json::object result;
    result["capabilities"].emplace_object()["tools"].emplace_object();
    result["instructions"] =
        "These tools run in a sandbox that reaches only the hosts its policy allows and writes only to the project. "
        "After a network failure, inspect_state with the path \"egress\" shows what was refused.";
    return result;
}

McpReply initialize(const json::value& id, const json::value& params) {
    const auto wanted = text_of(params, "protocolVersion");
    if (wanted.empty()) return reply_with(id, {200, invalid_params, "initialize needs params.protocolVersion"});
    auto result = introduction();
    result["protocolVersion"] = matches_any(handshake_versions, wanted) ? wanted : newest_handshake_version;
    result["serverInfo"] = server_info();
    auto reply = reply_with(id, std::move(result), false);
    reply.opens_session = true;
    return reply;
}

// Another session on the same port may have other tools.
json::object uncached(json::object result) {
    result["ttlMs"] = 0;
    result["cacheScope"] = "private";
    return result;
}

json::object call_result(ToolResult result) {
    json::object text;
    text["type"] = "text";
    text["text"] = to_json(result.content);
    json::object reply;
    reply["content"].emplace_array().emplace_back(std::move(text));
    reply["structuredContent"] = std::move(result.content);
    reply["isError"] = result.is_error;
    return reply;
}

}  // namespace

McpReply refusal(int status, std::string_view message) {
    return reply_with(nullptr, {status, status == 403 ? forbidden : invalid_request, std::string(message)});
}

McpServer::Work McpServer::accept(std::string_view text, const Caller& caller) {
    auto place = text.size() > large_message_size ? large_messages_.enter(caller.patience) : nullptr;
    json::value message;
    try {
        message = parse_json(text);
    } catch (const Error& error) {
        return ready(reply_with(nullptr, {400, parse_error, error.what()}));
    }
    auto work = message.is_array() ? accept_batch(message.get_array(), caller) : accept_message(message, caller);
    return [place = std::move(place), work = std::move(work)] { return work(); };
}

McpServer::Work McpServer::accept_batch(json::array& messages, const Caller& caller) {
    const auto version = caller.head == nullptr ? std::nullopt : caller.head->field("mcp-protocol-version");
    if (version.value_or(batch_version) != batch_version || messages.empty() || messages.size() > max_batch_size) {
        return ready(
            refusal(400, cat("only version ", batch_version, " has batches, of 1 to ", max_batch_size, " messages")));
    }
    std::vector<Work> parts;
    for (auto& message : messages) parts.push_back(accept_message(message, caller));
    return [parts = std::move(parts)] {
        Strings bodies;
        for (const auto& part : parts) {
            if (auto reply = part(); !reply.body.empty()) bodies.push_back(std::move(reply.body));
        }
        return bodies.empty() ? McpReply{202} : McpReply{200, cat('[', join(bodies, ","), ']')};
    };
}

McpServer::Work McpServer::accept_message(json::value& message, const Caller& caller) {
    const auto& id = member(message, "id");
    const auto& params = member(message, "params");
    const auto method = text_of(message, "method");
    const bool has_id = id.is_string() || id.is_int64() || id.is_uint64();
    const bool is_response = !member(message, "result").is_null() || !member(message, "error").is_null();
    if (text_of(message, "jsonrpc") != "2.0" || (method.empty() && !is_response) ||
        !(params.is_null() || params.is_object()) || (!has_id && !is_response && message.get_object().contains("id"))) {
        return ready(reply_with(has_id ? id : json::value(),
                                {400, invalid_request,
                                 "expected a JSON-RPC 2.0 message with a method, and a string or integer as its id"}));
    }
    if (!has_id || method.empty()) {
        if (method == "notifications/cancelled") cancel(cat(caller.scope, '\n', to_json(member(params, "requestId"))));
        return ready({202});
    }

    const bool stateless = is_stateless(message, caller);
    if (!stateless && method == "initialize") return ready(initialize(id, params));
    try {
        check_request(message, stateless, caller.head);
    } catch (const Fault& fault) {
        return ready(reply_with(id, fault));
    }
    if (method == "tools/call") return accept_call(message, stateless, caller);
    if (method == "tools/list") {
        return ready(reply_with(id, stateless ? uncached(list_tools()) : list_tools(), stateless));
    }
    if (method == "ping" && !stateless) return ready(reply_with(id, json::object(), false));
    if (method == "server/discover") {
        auto result = uncached(introduction());
        result["supportedVersions"] = supported_versions();
        return ready(reply_with(id, std::move(result), true));
    }
    return ready(
        reply_with(id, {stateless ? 404 : 200, method_not_found,
                        cat("unknown method ", in_quotes(method.substr(0, 64)), "; this server has tools alone")}));
}

McpServer::Work McpServer::accept_call(json::value& message, bool is_stateless, const Caller& caller) {
    const auto id = member(message, "id");
    const std::string name(text_of(member(message, "params"), "name"));
    if (name.empty()) return ready(reply_with(id, {200, invalid_params, "tools/call needs params.name"}));
    auto arguments = std::make_shared<json::value>(std::move(message.at("params").as_object()["arguments"]));

    const auto cancelled = std::make_shared<Latch>();
    auto patience = caller.patience.unless(cancelled->raised());
    if (is_stateless) patience = patience.unless(caller.hangup);
    const std::scoped_lock lock(mutex_);
    std::erase_if(calls_, [](const auto& call) { return call.second.expired(); });
    calls_.emplace(cat(caller.scope, '\n', to_json(id)), cancelled);

    return [this, id, name, arguments, patience, is_stateless, cancelled] {
        try {
            return reply_with(id, call_result(proxy_.route(name, std::move(*arguments), patience)), is_stateless);
        } catch (const ToolNotFoundError& error) {
            return reply_with(id, {200, invalid_params, error.what()});
        } catch (const ToolForbiddenError& error) {
            return reply_with(id, {403, forbidden, error.what()});
        } catch (const InvalidArgumentsError& error) {
            // As a result, which the model sees, so that it can correct the call.
            return reply_with(id, call_result({json::object{{"error", error.what()}}, true}), is_stateless);
        } catch (const Cancelled&) {
            return McpReply{};
        }
    };
}

json::object McpServer::list_tools() const {
    json::object result;
    auto& tools = result["tools"].emplace_array();
    for (const auto* tool : proxy_.tools()) {
        json::object entry{
            {"name", tool->name}, {"description", tool->description}, {"inputSchema", input_schema(tool->parameters)}};
        entry["annotations"].emplace_object()["readOnlyHint"] = tool->only_reads;
        tools.emplace_back(std::move(entry));
    }
    return result;
}

void McpServer::cancel(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    for (auto [call, end] = calls_.equal_range(key); call != end; ++call) {
        if (const auto latch = call->second.lock()) latch->raise();
    }
}

}  // namespace devs
