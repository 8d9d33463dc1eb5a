// The bridge from a client's bytes up to the executor: a connection where the input has a CRLF, else one message.
#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "bridge/http_transport.hpp"
#include "targets.hpp"

namespace devs {
namespace {

constexpr std::string_view token = "t0ken";
constexpr std::string_view secret = "hunter22";
constexpr std::size_t reply_depth = 2 * max_json_depth;

void check_argument(const json::value& value, const ToolParameter& parameter) {
    using enum ToolParameter::Type;
    if (parameter.type == string) {
        const std::string_view text = value.as_string();
        must(text.size() <= 4 * parameter.max_length);
        must(parameter.allows_nul || text.find('\0') == std::string_view::npos);
        must(parameter.allows_leading_dash || !text.starts_with('-'));
        must(parameter.choices.empty() || std::ranges::count(parameter.choices, text) == 1);
    } else if (parameter.type == integer) {
        must(value.as_int64() >= parameter.minimum.value_or(INT64_MIN));
        must(value.as_int64() <= parameter.maximum.value_or(INT64_MAX));
    } else if (parameter.type == scalars) {
        must(std::ranges::none_of(value.as_array(), &json::value::is_structured));
    } else {
        must(parameter.type == number ? value.is_number() : value.is_bool());
    }
}

// Without `noexcept`, the proxy would turn a value of the wrong type into a result.
class Echo : public SandboxExecutor {
public:
    // NOLINTNEXTLINE(bugprone-exception-escape)
    ToolResult execute(const ApprovedCall& call, const Patience& /*patience*/) noexcept override {
        must(call.tool().name != "shell_exec");
        const auto& arguments = call.arguments().as_object();
        std::size_t declared = 0;
        for (const auto& parameter : call.tool().parameters) {
            const auto* value = arguments.if_contains(parameter.name);
            must(value != nullptr || !parameter.required);
            if (value != nullptr) check_argument(*value, parameter);
            declared += arguments.count(parameter.name);
        }
        must(declared == arguments.size());
        return {json::object{{"echo", arguments}}};
    }
};

McpServer& server() {
    static const std::vector<ToolEntry> entries{
        {.name = "shell_exec", .roles = Strings{"someone else"}},
        {.name = "own",
         .command = {"true"},
         .parameters = {{.name = "s", .max_length = 3, .choices = {"a", "bc"}},
                        {.name = "n", .type = ToolParameter::Type::number, .required = false, .maximum = 9},
                        {.name = "b", .type = ToolParameter::Type::boolean, .required = false}}}};
    static AuditLog log(open_file("/dev/null", O_WRONLY), "fuzz");
    static ToolProxy proxy = [] {
        Masker masker;
        masker.add("KEY", cat(secret));
        return ToolProxy(ToolRegistry(entries), {"developer", "implementation"}, std::make_unique<Echo>(), masker, log);
    }();
    static McpServer made(proxy);
    return made;
}

void check_reply(const json::value& reply) {
    const auto& fields = reply.as_object();
    must(text_of(reply, "jsonrpc") == "2.0" && fields.size() == 3 && fields.contains("id"));
    must(member(reply, "result").is_object() != member(member(reply, "error"), "code").is_int64());
    must(!contains(to_json(member(member(member(reply, "result"), "structuredContent"), "echo")), secret));
}

json::value read_reply(std::string_view body) {
    if (body.empty()) return nullptr;
    must(!contains(body, "\n"));  // Which would end it early on standard output.
    auto reply = parse_json(body, reply_depth);
    if (const auto* batch = reply.if_array()) {
        std::ranges::for_each(*batch, check_reply);
    } else {
        check_reply(reply);
    }
    return reply;
}

// NOLINTNEXTLINE(bugprone-exception-escape): it would end the client's session, and so is a finding.
void send_message(std::string_view input) noexcept {
    const auto reply = read_reply(server().accept(input, {})().body);
    json::value message;
    try {
        message = parse_json(input);
    } catch (const Error&) {
        return must(member(member(reply, "error"), "code") == -32700);
    }
    // A request is answered under its id, and a notification is not answered.
    const auto& id = member(message, "id");
    if (text_of(message, "method").empty()) return;
    if (id.is_string() || id.is_int64()) must(member(reply, "id") == id);
    if (id.is_null()) must(member(reply, "result").is_null());
}

std::string converse(std::string_view input) {
    std::array<int, 2> ends{};
    must(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    const Fd client(ends[0]);
    const Fd socket(ends[1]);
    const int room = 1 << 20;  // No one reads meanwhile.
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    write_all(client.get(), input, "the bridge");
    ::shutdown(client.get(), SHUT_WR);
    try {
        serve_http(server(), {cat(token), {"https://page.example"}}, socket.get(), Turnstile(1), {});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a request that is cut off has no answer.
    }
    ::shutdown(socket.get(), SHUT_WR);
    return read_all(client.get(), "the bridge");
}

// NOLINTNEXTLINE(bugprone-exception-escape): an answer that cannot be read is a finding.
void send_requests(std::string_view input) noexcept {
    const auto answers = converse(input);
    for (std::string_view rest = answers; !rest.empty();) {
        std::size_t scanned = 0;
        const ResponseHead head(rest.substr(0, find_head_end(rest, scanned).value()), false);
        rest.remove_prefix(head.text.size());
        must(replace_all(head.text, "\r\n", "").find_first_of("\r\n") == std::string::npos);
        must(head.framing.kind == Framing::Kind::counted && head.framing.length <= rest.size());
        must(head.field("access-control-allow-origin").value_or("https://page.example") == "https://page.example");
        must(contains(input, token) || head.status >= 400 || head.status == 204);
        read_reply(rest.substr(0, head.framing.length));
        rest.remove_prefix(head.framing.length);
        must(head.field("connection") != "close" || rest.empty());
    }
}

}  // namespace

void mcp_message(std::string_view input) {
    contains(input, "\r\n") ? send_requests(input) : send_message(input);
}

}  // namespace devs
