#include "proxy/opening.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "proxy/http_head.hpp"

namespace devs {
namespace {

using enum Opening::Kind;

constexpr unsigned handshake_record = 22;
constexpr unsigned client_hello = 1;
constexpr unsigned server_name_extension = 0;
constexpr unsigned protocols_extension = 16;
constexpr std::size_t max_hello = 64 << 10;

// RFC 8446, section 4.1.2.
Opening read_hello(std::string_view body) {
    Opening opening{tls};
    ByteReader hello(body);
    hello.take(2 + 32);  // Version and random.
    hello.counted(1);    // Session.
    hello.counted(2);    // Cipher suites.
    hello.counted(1);    // Compression.
    ByteReader extensions(hello.rest().empty() ? "" : hello.counted(2));
    while (!extensions.rest().empty()) {
        const auto type = extensions.number(2);
        ByteReader data(extensions.counted(2));
        if (type != server_name_extension && type != protocols_extension) continue;
        ByteReader list(data.counted(2));
        if (type == server_name_extension) {
            // Given two names, the server might pick the one that we did not judge.
            if (opening.server_name || list.number(1) != 0) return {malformed_tls};
            opening.server_name = list.counted(2);
        } else {
            bool http1 = false;
            bool http2 = false;
            while (!list.rest().empty()) {
                const auto protocol = list.counted(1);
                http1 = http1 || protocol.starts_with("http/1.");
                http2 = http2 || protocol == "h2";
            }
            opening.http2_only = http2 && !http1;
        }
        if (!list.ok() || !list.rest().empty() || !data.rest().empty()) return {malformed_tls};
    }
    return hello.ok() && hello.rest().empty() && extensions.ok() ? opening : Opening{malformed_tls};
}

// A hello may be spread over any number of records.
Opening read_tls(std::string_view bytes) {
    std::string message;
    for (ByteReader records(bytes.substr(0, max_hello));;) {
        const auto type = records.number(1);
        if (records.ok() && type != handshake_record) return {malformed_tls};
        records.take(2);
        message += records.counted(2);
        if (!records.ok()) return {bytes.size() < max_hello ? partial_tls : malformed_tls};
        ByteReader handshake(message);
        const auto kind = handshake.number(1);
        const auto body = handshake.counted(3);
        if (handshake.ok()) return kind == client_hello ? read_hello(body) : Opening{malformed_tls};
    }
}

// Generous, because whatever some server would take for HTTP must be judged as HTTP.
Opening read_text(std::string_view bytes) {
    const bool at_limit = bytes.size() >= max_request_head;
    bytes = bytes.substr(0, max_request_head);
    bytes.remove_prefix(std::min(bytes.find_first_not_of("\r\n \t"), bytes.size()));
    const auto line = bytes.substr(0, bytes.find('\n'));
    if (!std::ranges::all_of(line.substr(0, line.find_first_of(" \t\r")), is_token_character)) return {other};
    if (line.size() == bytes.size() && !at_limit) return {undecided};
    if (line.size() == bytes.size()) {  // A request with an endless target, or some other protocol's long line?
        const auto rest = trim(line.substr(std::min(line.find_first_of(" \t"), line.size())));
        return {line.empty() || rest.starts_with('/') || contains(rest.substr(0, 16), "://") ? http : other};
    }
    const auto words = split(line, " \t\r\v\f");
    if (words.size() < 3 || !equals_ignoring_case(words.back().substr(0, 5), "HTTP/")) return {other};
    return {trim(line) == "PRI * HTTP/2.0" ? other : http, std::nullopt, words[0] == "PRI"};
}

}  // namespace

Opening read_opening(std::string_view bytes) {
    if (bytes.empty() || bytes[0] != handshake_record) return read_text(bytes);
    if (bytes.size() == 1) return {undecided};
    return bytes[1] == 3 ? read_tls(bytes) : Opening{other};
}

std::string tls_alert(TlsAlert alert) {
    return {21, 3, 3, 0, 2, 2, static_cast<char>(alert)};  // One fatal alert record.
}

}  // namespace devs
