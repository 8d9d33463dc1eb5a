#include "proxy/request_judge.hpp"

namespace devs {
namespace {

bool is_absolute(const RequestHead& head) {
    return !head.target.starts_with('/') && head.target != "*";
}

std::string_view path_of(const RequestHead& head) {
    if (!is_absolute(head)) return head.target.substr(0, head.target.find('?'));
    const auto path = Url(head.target).path;
    return path.empty() ? "/" : path;
}

Target named_target(std::string_view authority, Port port, const Entrance& entrance, Attempt& attempt) {
    auto target = parse_target(authority, port);
    if (!target) {
        attempt.host = Attempt(authority, port, "").host;
        throw Refused{{Refusal::bad_name}};
    }
    // A client that did not ask for a proxy reaches the port it connected to, whatever it writes.
    if (entrance.kind != Entrance::Kind::explicit_proxy) target->port = port;
    if (entrance.address && entrance.address->is_loopback() && host_text(target->host) == "localhost") {
        target->host = *entrance.address;
    }
    attempt = Attempt(*target, attempt.method);
    return *std::move(target);
}

Target target_of(const Policy& policy, const Entrance& entrance, const RequestHead& head, Attempt& attempt) {
    const bool is_explicit = entrance.kind == Entrance::Kind::explicit_proxy;
    if (!is_absolute(head) && is_explicit) throw HttpError(400, "a proxy request needs a whole URL, or CONNECT");
    if (!is_absolute(head)) {
        if (head.host) return named_target(*head.host, entrance.target.port, entrance, attempt);
        if (entrance.kind == Entrance::Kind::plain && entrance.target.is_web()) throw Refused{{Refusal::unnamed}};
        return entrance.target;
    }
    const Url url(head.target);
    const auto port = is_explicit ? url.scheme_port().value_or(80) : entrance.target.port;
    auto target = named_target(url.authority, port, entrance, attempt);
    require_allowed(policy.decide(target));
    if (head.host) {
        auto header = named_target(*head.host, target.port, entrance, attempt);
        header.port = target.port;
        require_allowed(policy.decide(header));
        if (header.host != target.host) throw HttpError(400, "the URL and the Host header name different hosts");
        attempt = Attempt(target, attempt.method);
    }
    if (url.scheme.empty() || !url.user.empty() || (is_explicit && url.scheme != "http" && url.scheme != "ws")) {
        throw HttpError(400, "the URL must start with http:// and hold no user; use CONNECT for anything else");
    }
    return target;
}

// Java and curl offer HTTP/2 this way and carry on without it. It would hide later requests from us.
bool only_offers_http2(const RequestHead& head) {
    return std::ranges::all_of(head.fields, [](const Field& field) {
        return !equals_ignoring_case(field.name, "upgrade") || equals_ignoring_case(field.value, "h2c");
    });
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view each) { return equals_ignoring_case(name, each); });
}

Allowed require_request(const Policy& policy, const Target& target, const RequestHead& head, const Request& request) {
    // Many frameworks let these headers turn an allowed method into another.
    for (const auto& field : head.fields) {
        if (is_one_of(field.name, {"x-http-method-override", "x-http-method", "x-method-override"})) {
            require_allowed(policy.decide(target, {field.value, request.path, request.two_way}));
        }
    }
    return require_allowed(policy.decide(target, request));
}

}  // namespace

JudgedRequest judge_request(Connection& connection, const Entrance& entrance, const RequestHead& head,
                            Attempt& attempt) {
    const auto& policy = *connection.context.policy;
    attempt = Attempt(entrance.target, head.method);
    JudgedRequest judged{target_of(policy, entrance, head, attempt)};
    const auto for_host = require_allowed(policy.decide(judged.target));
    judged.inspect = for_host.inspect || connection.client.is_tls();
    if (entrance.kind == Entrance::Kind::bound && judged.target != entrance.target) {
        throw Refused{{Refusal::wrong_host}};
    }
    if (equals_ignoring_case(head.method, "CONNECT")) throw HttpError(400, "CONNECT belongs at $DEVS_SANDBOX_PROXY");

    judged.upgrade = head.field("upgrade") && !(judged.inspect && only_offers_http2(head));
    if (!judged.inspect) {
        connection.request.reset();
        connection.record_once(judged.target, attempt, for_host);
        return judged;
    }

    const bool is_download = is_one_of(head.method, {"GET", "HEAD"});
    const bool two_way = judged.upgrade || (is_download && !head.framing.is_empty());
    attempt = Attempt(judged.target, head.method, path_of(head));
    const auto readings = readings_of(path_of(head));
    if (readings.empty()) throw HttpError(400, "the path has a dot segment");
    Allowed allowed;
    for (const auto& path : readings) {
        attempt = Attempt(judged.target, head.method, path);
        allowed = require_request(policy, judged.target, head, {head.method, path, two_way});
    }
    connection.record(attempt, allowed);
    connection.request = {std::string(head.method), readings.front(), two_way};
    return judged;
}

OutgoingHead rewrite_head(Connection& connection, const Entrance& entrance, const RequestHead& head,
                          const JudgedRequest& judged) {
    auto& context = connection.context;
    const auto* proxy = connection.route->takes_requests;
    const bool is_explicit = entrance.kind == Entrance::Kind::explicit_proxy;
    const bool seeks_secrets = judged.inspect && !context.secrets.empty();
    const bool drops_upgrade = !judged.upgrade && head.field("upgrade");
    if (proxy == nullptr && !is_explicit && !seeks_secrets && !drops_upgrade) return {};

    std::string target(head.target);
    if (is_absolute(head) && (is_explicit || proxy != nullptr)) target = cat(path_of(head), Url(head.target).rest);
    if (proxy != nullptr) target = cat("http://", judged.target.text(), target == "*" ? "" : target);
    OutgoingHead out{cat(head.method, ' ', target, ' ', head.version, "\r\n")};
    if (!head.host && is_explicit) out.text += cat("Host: ", Url(head.target).authority, "\r\n");
    if (proxy != nullptr) out.text += proxy->authorization;

    // A secret can be found in the reply only if the reply is not compressed.
    const bool redacts = connection.upstream->is_tls() && context.secrets.any_for(judged.target);
    if (redacts) out.text += "Accept-Encoding: identity\r\n";
    Strings misdirected;
    for (const auto& field : head.fields) {
        if (((is_explicit || proxy != nullptr) && is_one_of(field.name, {"proxy-authorization", "proxy-connection"})) ||
            (drops_upgrade && is_one_of(field.name, {"upgrade", "http2-settings"})) ||
            (redacts && is_one_of(field.name, {"accept-encoding", "te", "sec-websocket-extensions"}))) {
            continue;
        }
        const auto value = seeks_secrets ? context.secrets.reveal(field.value, judged.target, redacts, misdirected)
                                         : std::string(field.value);
        out.text += value == field.value ? std::string(field.line) : cat(field.name, ": ", value, "\r\n");
        out.carries_secret = out.carries_secret || value != field.value;
    }
    for (const auto& name : misdirected) context.recorder.misdirected(judged.target, name);
    out.text += "\r\n";
    return out;
}

}  // namespace devs
