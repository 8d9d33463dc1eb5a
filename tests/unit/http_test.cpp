// HTTP heads and the framing of bodies.

#include "proxy/http_head.hpp"
#include "unit/unit.hpp"

namespace devs {
namespace {

std::string describe(const Framing& framing) {
    if (framing.kind == Framing::Kind::counted) return cat(framing.length);
    return framing.kind == Framing::Kind::chunked ? "chunked" : "until close";
}

// Its body's framing, or the status that refuses it.
std::string request(std::string_view head) {
    try {
        return describe(RequestHead(head).framing);
    } catch (const HttpError& error) {
        return cat("status ", error.code());
    }
}

std::string post_with(std::string_view fields) {
    return request(cat("POST / HTTP/1.1\r\nHost: ok.example\r\n", fields, "\r\n\r\n"));
}

std::string response(std::string_view head, bool answers_head_request = false) {
    try {
        return describe(ResponseHead(head, answers_head_request).framing);
    } catch (const HttpError& error) {
        return cat("status ", error.code());
    }
}

TEST(RequestHeads, AreReadWithoutBeingChanged) {
    const RequestHead head("GET /@a%2fb?x[]=1 HTTP/1.1\r\nhOST: \tok.example \r\nX-Empty:\r\nX-Text: é: 1\r\n\r\n");
    EXPECT_EQ(head.method, "GET");
    EXPECT_EQ(head.target, "/@a%2fb?x[]=1");
    EXPECT_EQ(head.host, "ok.example");
    EXPECT_EQ(head.fields.at(0).line, "hOST: \tok.example \r\n");
    EXPECT_EQ(head.field("x-empty"), "");
    EXPECT_EQ(head.field("X-TEXT"), "é: 1");
    EXPECT_FALSE(head.field("x"));
    EXPECT_TRUE(head.framing.is_empty());
}

TEST(RequestHeads, GiveTheirBodysLength) {
    EXPECT_EQ(post_with("Content-Length: 5000000000"), "5000000000");
    EXPECT_EQ(post_with("Content-Length: 5\r\ncontent-length: 5"), "5");
    EXPECT_EQ(post_with("transfer-encoding: Chunked"), "chunked");
}

TEST(RequestHeads, ThatTwoServersCouldReadDifferentlyGet400) {
    for (const auto& fields : Strings{
             "Content-Length: 5\r\nContent-Length: 6",
             "Content-Length: 5\r\nTransfer-Encoding: chunked",
             "Content-Length: 5, 5",
             "Content-Length: +5",
             "Content-Length: 0x5",
             "Content-Length:",
             "Content-Length: 18446744073709551615",
             "Content-Length : 5",
             "Transfer-Encoding: gzip, chunked",
             "Transfer-Encoding: xchunked",
             "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
             "Transfer-Encoding:\vchunked",
             "A: b\r\n Transfer-Encoding: chunked",
             "A: b\nHost: no.example",
             "A: b\rHost: no.example",
             "A: b\0c"s,
             ": b",
             "no colon",
             "host: ok.example",
         }) {
        EXPECT_EQ(post_with(fields), "status 400") << printable(fields);
    }
    EXPECT_EQ(request("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n"), "status 400");
    for (const char* line : {"GET /", "GET  / HTTP/1.1", "GET /a b HTTP/1.1", "GET\t/ HTTP/1.1", " GET / HTTP/1.1",
                             "GET / HTTP/1.1 ", "GET / http/1.1", "GET / HTTP/2.0", "GET /a#b HTTP/1.1", ""}) {
        EXPECT_EQ(request(cat(line, "\r\n\r\n")), "status 400") << line;
    }
}

TEST(ResponseHeads, TellWhereTheBodyEnds) {
    EXPECT_EQ(response("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"), "5");
    EXPECT_EQ(response("HTTP/1.0 200\nContent-Length: 5\n\n"), "5");
    EXPECT_EQ(response("HTTP/1.1 200 OK\r\nContent-Length: 5\r\nTransfer-Encoding: gzip, Chunked\r\n\r\n"), "chunked");
    EXPECT_EQ(response("HTTP/1.1 200 OK\r\nContent-Length: 5\r\nTransfer-Encoding: gzip\r\n\r\n"), "until close");
    EXPECT_EQ(response("HTTP/1.1 200 OK\r\n\r\n"), "until close");
}

TEST(ResponseHeads, SomeHaveNoBodyWhateverTheySay) {
    for (const int status : {100, 101, 204, 304}) {
        EXPECT_EQ(response(cat("HTTP/1.1 ", status, " X\r\nContent-Length: 5\r\n\r\n")), "0") << status;
    }
    EXPECT_EQ(response("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", true), "0");
}

TEST(ResponseHeads, ThatCannotBeFramedGet502) {
    for (const char* head : {"\r\n", "SSH-2.0-server\r\n\r\n", "HTTP/1.1 20\r\n\r\n", "HTTP/1.1 099 X\r\n\r\n",
                             "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 6\r\n\r\n"}) {
        EXPECT_EQ(response(head), "status 502") << head;
    }
}

TEST(ResponseHeads, OurOwnAreFramedRightly) {
    EXPECT_EQ(response(final_response(403, "no")), "2");
    EXPECT_TRUE(final_response(403, "no").ends_with("\r\n\r\nno"));
    EXPECT_TRUE(final_response(403, "no", true).ends_with("\r\n\r\n"));
}

TEST(ChunkLines, AreHexadecimalAndStrict) {
    EXPECT_EQ(parse_chunk_size("0\r\n"), 0U);
    EXPECT_EQ(parse_chunk_size("00fF ;name=\"value\"\r\n"), 255U);
    for (const char* line : {"\r\n", "5\n", " 5\r\n", "+5\r\n", "-1\r\n", "0x5\r\n", "5 5\r\n", "5;a\rb\r\n", ";\r\n",
                             "ffffffffffffffff\r\n", "10000000000000005\r\n"}) {
        EXPECT_THROW(parse_chunk_size(line), HttpError) << printable(line);
    }
}

TEST(DotSegments, AreFoundHoweverTheyAreEncoded) {
    for (const char* path :
         {"/a/../b", "/a/./b", "/a/..", "/a/%2e%2E/b", "/a/.%2e", "/a%2f..%2fb", "/a/%252e%252e/b", "/a\\..\\b",
          "/a/..;x/b", "/a/..%20/b", "/a/..%00", "/a/%c0%ae%c0%ae", "/a/%u002e%u002e"}) {
        EXPECT_TRUE(has_dot_segment(path)) << path;
    }
    for (const char* path : {"/", "/.well-known/x", "/a..b/c.", "/compare/a...b", "/@a%2fb", "/100%", "/%c3%a9"}) {
        EXPECT_FALSE(has_dot_segment(path)) << path;
    }
}

std::string verdict_on(const Strings& packets) {
    std::string received;
    std::size_t scanned = 0;
    for (const auto& packet : packets) {
        const auto size = find_head_end(received += packet, scanned);
        if (size) return cat(*size, ' ', request(received.substr(0, *size)));
    }
    return "incomplete";
}

TEST(Properties, AHeadGetsTheSameVerdictHoweverItIsCutIntoPackets) {
    const std::string head = "POST /a HTTP/1.1\r\nHost: ok.example\r\nContent-Length: 4\r\n\r\n";
    ASSERT_EQ(verdict_on({head + "\r\n\r\n"}), cat(head.size(), " 4"));
    Dice dice;
    for (int round = 0; round < 5000; ++round) {
        const auto bytes = dice.damage(head + "\r\n\r\n");
        ASSERT_EQ(verdict_on(dice.cut(bytes)), verdict_on({bytes})) << printable(bytes);
    }
}

}  // namespace
}  // namespace devs
