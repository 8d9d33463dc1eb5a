// Many sites share an address, so the name that a client sends must be allowed too.

#include "network/network.hpp"

namespace devs::test {
namespace {

using Names = Network;
using namespace std::string_literals;

const auto server_hello = StartsWith("\x16\x03");
const auto alert = StartsWith("\x15\x03");

std::string sized(std::size_t width, const std::string& bytes) {
    std::string length;
    while (width-- > 0) length += static_cast<char>(bytes.size() >> (8 * width));
    return length + bytes;
}

std::string server_name(const std::string& name) {
    return "\0\0"s + sized(2, sized(2, '\0' + sized(2, name)));
}

// A TLS 1.2 hello that nginx accepts, cut into records of `record_size` bytes.
std::string client_hello(const std::string& extensions, std::size_t record_size = 16384) {
    const auto curves = "\0\x0a"s + sized(2, sized(2, "\0\x17"s));
    const auto signatures = "\0\x0d"s + sized(2, sized(2, "\x04\x03"));
    const auto message = '\1' + sized(3, "\3\3" + std::string(32, 'r') + sized(1, "") + sized(2, "\xc0\x2b") +
                                             sized(1, "\0"s) + sized(2, curves + signatures + extensions));
    std::string records;
    for (std::size_t at = 0; at < message.size(); at += record_size) {
        records += "\x16\3\1" + sized(2, message.substr(at, record_size));
    }
    return records;
}

const std::string send_hello = "talk.py ok.example.com:443 --half-close";

TEST_F(Names, BlockedServerNameOnAnAllowedAddressGetsAnAlert) {
    start_origin(issue_certificate(own + " " + neighbour));
    const auto get = cat(fetch, "--connect-to ::", own, ": https://", neighbour);
    EXPECT_THAT(inside(allow(own), get),
                AllOf(Fails(), Err(AllOf(HasSubstr("alert"), HasSubstr("--allow " + neighbour)))));
    EXPECT_EQ(origin_log(), "");
    EXPECT_THAT(inside(allow(own, neighbour), get), Exits(0));
}

TEST_F(Names, BlockedHostHeaderOnAnAllowedAddressGets403) {
    start_origin();
    const Options get{.input = request("GET /", neighbour)};
    EXPECT_THAT(inside(allow(own), cat("talk.py ", own, ":80"), get),
                Out(AllOf(StartsWith("HTTP/1.1 403"), HasSubstr("\r\n\r\n" + refusal_body))));
    EXPECT_EQ(origin_log(), "");
    EXPECT_EQ(statuses(inside(allow(own, neighbour), cat("talk.py ", own, ":80"), get)), "200");
}

TEST_F(Names, TunnelToAnAllowedHostCannotNameAnother) {
    const auto in_tls = cat("talk.py proxy --connect ", ok, ":443 --tls ");
    const Options get{.input = request("GET /hello", no)};
    EXPECT_THAT(inside(allow(ok), in_tls + no, get), AllOf(Fails(), Err(HasSubstr("--allow " + no))));
    EXPECT_EQ(statuses(inside(allow(ok), cat("talk.py proxy --connect ", ok, ":80"), get)), "403");
    EXPECT_THAT(http_log(), Not(HasSubstr(no)));
    EXPECT_EQ(statuses(inside(allow(ok), in_tls + ok, {.input = request("GET /hello", ok)})), "200");
}

TEST_F(Names, EveryRequestOnAKeptAliveConnectionIsChecked) {
    const Options requests{.input = request("GET /hello", ok, {}, false) + request("GET /hello", no)};
    const auto talk = cat("talk.py ", ok, ":80");
    EXPECT_EQ(statuses(inside(allow(ok), talk, requests)), "200 403");
    EXPECT_THAT(http_log(), Not(HasSubstr(no)));
    EXPECT_EQ(statuses(outside(talk, requests)), "200 200");
}

TEST_F(Names, UpgradeThatTheServerIgnoredDoesNotEndTheChecks) {
    const Options requests{.input = request("GET /hello", ok, {"Upgrade: websocket", "Connection: Upgrade"}, false) +
                                    request("GET /hello", no)};
    const auto talk = cat("talk.py ", ok, ":80");
    EXPECT_THAT(statuses(inside(allow(ok), talk, requests)), AnyOf("200 403", "200"));
    EXPECT_EQ(statuses(outside(talk, requests)), "200 200");
}

TEST_F(Names, RequestCannotNameTwoHosts) {
    for (const auto& bytes :
         {request(cat("GET http://", no, "/hello"), ok), request("GET /hello", ok, {"Host: " + no})}) {
        EXPECT_THAT(statuses(inside(allow(ok), cat("talk.py ", ok, ":80"), {.input = bytes})), AnyOf("400", "403"));
    }
    EXPECT_THAT(inside(allow(ok), "talk.py proxy", {.input = request(cat("GET http://", ok, "/echo"), no)}),
                Out(AllOf(StartsWith("HTTP/1.1 "), Not(HasSubstr("host=" + no)))));
    EXPECT_THAT(http_log(), Not(HasSubstr(no)));
}

TEST_F(Names, NamesAreCheckedOnOtherPortsToo) {
    const auto rules = allow(ok + ":8080", ok + ":8443");
    for (const auto& [scheme, port] : {std::pair{"http://", 8080}, std::pair{"https://", 8443}}) {
        const auto get = [&, scheme = scheme, port = port](const std::string& name) {
            return cat(fetch, "--connect-to ::", ok, ": ", scheme, name, ':', port, "/hello");
        };
        EXPECT_THAT(inside(rules, get(ok)), Prints("hello\n"));
        EXPECT_THAT(inside(rules, get(no)), AllOf(Fails(), Err(HasSubstr(cat("--allow ", no, ':', port)))));
    }
    EXPECT_THAT(http_log(), Not(HasSubstr(no)));
}

TEST_F(Names, RequestThatArrivesByteByByteIsCheckedToo) {
    write("drip.py", R"(
import socket, sys, time
peer = socket.create_connection(("ok.example.com", 8080))
peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
for byte in sys.stdin.buffer.read():
    time.sleep(0.002)
    peer.send(bytes([byte]))
print(peer.recv(100).decode())
)");
    const auto rules = allow(ok + ":8080");
    EXPECT_EQ(statuses(inside(rules, "python3 drip.py", {.input = request("GET /hello", ok)})), "200");
    EXPECT_EQ(statuses(inside(rules, "python3 drip.py", {.input = request("GET /hello", no)})), "403");
}

TEST_F(Names, ProxyDialsItsOwnResolutionNotTheClientsAddress) {
    start_origin();
    for (const std::string scheme : {"http://", "https://"}) {
        const auto get = cat(fetch, "--connect-to ::", own_address, ": ", scheme, ok, "/echo");
        EXPECT_THAT(inside(allow(ok), get), AnyOf(Fails(), Prints(HasSubstr("address=203.0.113.10"))));
    }
    EXPECT_EQ(origin_log(), "");
    EXPECT_THAT(outside(cat(fetch, "--connect-to ::", own_address, ": ", ok)), Exits(0));
    EXPECT_THAT(origin_log(), HasSubstr("Host: " + ok));
}

TEST_F(Names, WebPortsPassNothingThatNamesNoHost) {
    start_origin();
    for (const auto& [port, bytes] :
         {std::pair{443, client_hello("")}, std::pair{443, "SSH-2.0-client\r\n\r\n"s},
          std::pair{80, "GET / HTTP/1.0\r\n\r\n"s}, std::pair{80, "\1\2\3\4\5\6\r\n\r\n"s}}) {
        EXPECT_THAT(inside(allow(own), cat("talk.py ", own, ':', port, " --half-close"), {.input = bytes}),
                    Out(Not(AnyOf(server_hello, HasSubstr(" 200 ")))));
    }
    EXPECT_EQ(origin_log(), "");
    EXPECT_THAT(
        inside(allow(own_address), cat("talk.py ", own_address, ":443 --half-close"), {.input = client_hello("")}),
        Out(server_hello));
}

TEST_F(Names, OddSpellingsAreRefusedWhereverANameIsGiven) {
    const Strings spellings{
        "NO.example.com.",    "[no.example.com]", "notok.example.com", ok + "." + no, ok + "@" + no,
        ok + '\0' + "." + no, "3405803786",       "0xcb00710a"};  // The last two: the address of `ok`.
    std::string script = cat("getent hosts ", ok, " >/dev/null\n");
    for (std::size_t index = 0; index < spellings.size(); ++index) {
        const auto& name = spellings[index];
        write(cat("connect", index), request(cat("CONNECT ", name, ":80"), name) + request("GET /hello", name));
        write(cat("get", index), request("GET /hello", name));
        write(cat("hello", index), client_hello(server_name(name)));
        script += cat("talk.py proxy <connect", index, " >connect", index, ".reply\n", "talk.py ", ok, ":80 <get",
                      index, " >get", index, ".reply\n", send_hello, " <hello", index, " >hello", index, ".reply\n");
    }
    inside(allow(ok), script);
    const auto refused = AnyOf(StartsWith("HTTP/1.1 400"), StartsWith("HTTP/1.1 403"));
    for (std::size_t index = 0; index < spellings.size(); ++index) {
        SCOPED_TRACE(printable(spellings[index]));
        EXPECT_THAT(read(cat("connect", index, ".reply")), refused);
        EXPECT_THAT(read(cat("get", index, ".reply")), refused);
        EXPECT_THAT(read(cat("hello", index, ".reply")), alert);
    }
    EXPECT_EQ(http_log(), "");
}

TEST_F(Names, CapitalsAndATrailingDotAreTheSameName) {
    const std::string name = "OK.Example.COM.";
    EXPECT_EQ(statuses(inside(allow(ok), cat("talk.py proxy --connect ", name, ":80"),
                              {.input = request("GET /hello", name + ":80")})),
              "200");
    EXPECT_THAT(inside(allow(ok), send_hello, {.input = client_hello(server_name(name))}), Out(server_hello));
}

TEST_F(Names, HelloWithAGreaseEchExtensionPasses) {
    const auto ech =
        "\xfe\x0d" + sized(2, "\0\0\1\0\1\x2a"s + sized(2, std::string(32, 'k')) + sized(2, std::string(208, 'p')));
    EXPECT_THAT(inside(allow(ok), send_hello, {.input = client_hello(ech + server_name(ok))}), Out(server_hello));
    EXPECT_THAT(inside(allow(ok), send_hello, {.input = client_hello(ech + server_name(no))}), Out(alert));
}

TEST_F(Names, HelloInManyRecordsIsReadWhole) {
    const auto padding = "\0\x15"s + sized(2, std::string(3000, '\0'));
    EXPECT_THAT(inside(allow(ok), send_hello, {.input = client_hello(padding + server_name(ok), 200)}),
                Out(server_hello));
    EXPECT_THAT(inside(allow(ok), send_hello, {.input = client_hello(padding + server_name(no), 200)}), Out(alert));
}

}  // namespace
}  // namespace devs::test
