// HTTP/1.1 through an inspected host: what works, and what is refused as ambiguous.

#include "network/network.hpp"

namespace devs::test {
namespace {

const Strings inspected = allow(own + "/*", ok + "/*");

class Framing : public NetworkOfEitherScheme {
protected:
    Framing() { start_origin(); }

    // Sends each request on a connection of its own, from one sandbox.
    void expect_each_gets(const std::string& status, const Strings& requests) {
        for (std::size_t index = 0; index < requests.size(); ++index) write(cat("requests/", index), requests[index]);
        inside(inspected, cat("for file in requests/*; do ", talk_to(own), " <$file >$file.reply; done"));
        for (std::size_t index = 0; index < requests.size(); ++index) {
            EXPECT_THAT(read(cat("requests/", index, ".reply")), StartsWith("HTTP/1.1 " + status))
                << printable(requests[index].substr(0, 200));
        }
    }
};

FOR_BOTH_SCHEMES(Framing);

std::uint64_t peak_memory_kib(pid_t pid) {
    const auto status = read_file(cat("/proc/", pid, "/status"));
    return std::stoull(status.substr(status.find("VmHWM:") + 6));
}

TEST_P(Framing, TargetIsForwardedByteForByte) {
    const std::string line = "GET /@scope%2fname/a..b/.c//%7E%41;v=1?x[]=1&y=%zz&z=../{|}";
    EXPECT_THAT(send(inspected, own, request(line, own)), Out(HasSubstr("\r\n\r\n" + line + " HTTP/1.1\r\n")));
}

TEST_P(Framing, AmbiguousLengthsGet400) {
    const auto post = [](const Strings& headers) { return request("POST /", own, headers) + "0\r\n\r\n"; };
    expect_each_gets(
        "400",
        {post({"Content-Length: 5", "Content-Length: 0"}), post({"Content-Length: 5", "Transfer-Encoding: chunked"}),
         post({"Transfer-Encoding: chunked", "Content-Length: 5"}), post({"Transfer-Encoding: chunked, identity"}),
         post({"Transfer-Encoding : chunked"}), post({"Content-Length: +5"}),
         post({"Content-Length: 18446744073709551621"}), post({"X-Note: a\nContent-Length: 5"})});
    EXPECT_EQ(origin_log(), "");
}

TEST_P(Framing, DotSegmentsGet400HoweverEncoded) {
    Strings requests;
    for (const std::string path : {"/a/../b", "/a/./../b", "/a/%2e/b", "/a/..", "/a/%2e%2E/b", "/a/.%2e?x",
                                   "/a%2f..%2fb", "/a/..%5cb", "/a/..;x/b", "/a/%252e%252e/b"}) {
        requests.push_back(request("GET " + path, own));
    }
    expect_each_gets("400", requests);
    EXPECT_EQ(origin_log(), "");
}

TEST_P(Framing, HeadMayTakeUpTo64KiB) {
    const auto with_cookie = [](std::size_t size) {
        return request("GET /count", own, {"Cookie: " + std::string(size, 'c')});
    };
    EXPECT_EQ(statuses(send(inspected, own, with_cookie(66'000))), "431");
    EXPECT_EQ(origin_log(), "");
    EXPECT_EQ(statuses(send(inspected, own, with_cookie(65'000))), "200");
}

TEST_P(Framing, BodyThatLooksLikeARequestStaysABody) {
    const auto inner = request("DELETE /inner", own);
    const auto outer = request("POST /count", own, {cat("Content-Length: ", inner.size())}, false);
    EXPECT_EQ(statuses(send(inspected, own, outer + inner + request("GET /count", own))), "200 200");
    EXPECT_THAT(origin_log(), Not(HasSubstr("DELETE")));
}

TEST_P(Framing, ChunksAndTrailersPassBothWays) {
    const auto upload = request("POST /mirror", own, {"Transfer-Encoding: chunked", "Trailer: X-Sum"}, false) +
                        "3;note=1\r\nabc\r\nA\r\n0123456789\r\n0\r\nX-Sum: 13\r\n\r\n";
    const auto outcome = send(inspected, own, upload + request("GET /trailers", own));
    EXPECT_THAT(outcome, Out(AllOf(HasSubstr("\r\n\r\nabc0123456789X-Sum: 13\r\n"),
                                   testing::EndsWith("two\r\n0\r\nX-Sum: 6\r\n\r\n"))));
}

TEST_P(Framing, BrokenChunkEndsTheConnection) {
    const auto upload = request("POST /count", own, {"Transfer-Encoding: chunked"}, false) + "3\r\nabcdef\r\n0\r\n\r\n";
    EXPECT_THAT(statuses(send(inspected, own, upload + request("GET /after", own))),
                AnyOf("400", StartsWith("no reply")));
    EXPECT_THAT(origin_log(), Not(HasSubstr("/after")));
}

TEST_P(Framing, RepliesWithoutABodyKeepTheConnectionInStep) {
    const auto requests = request("HEAD /mirror", own, {}, false) + request("GET /unmodified", own, {}, false) +
                          request("GET /count", own);
    EXPECT_EQ(statuses(send(inspected, own, requests)), "200 304 200");
}

TEST_P(Framing, ServerDecidesWhetherAnExpectedBodyIsSent) {
    const auto upload =
        "curl -sS -i -H Expect:100-continue --expect100-timeout 600 -d 12345 -w ' sent %{size_upload}' ";
    const auto accepted = inside(inspected, upload + url(own + "/count"));
    EXPECT_EQ(statuses(accepted), "100 200");
    EXPECT_THAT(accepted, Prints(testing::EndsWith("\r\n5 sent 5")));
    const auto declined = inside(inspected, upload + url(own + "/decline"));
    EXPECT_EQ(statuses(declined), "413");
    EXPECT_THAT(declined, Prints(testing::EndsWith(" sent 0")));
}

TEST_P(Framing, ServerMayCloseAKeptAliveConnection) {
    const auto page = url(own + "/goodbye ");
    EXPECT_THAT(inside(inspected, fetch + page + page + page), Prints("goodbye\ngoodbye\ngoodbye\n"));
}

TEST_P(Framing, BodiesStreamInConstantMemory) {
    auto command =
        start_inside(inspected, cat(fetch, url(ok + "/hello"), "; read go; head -c 150000000 /dev/zero | ", fetch,
                                    "-T - ", url(own + "/count"), "; echo; ", fetch, "-r 1-150000000 ",
                                    url(ok + "/big"), " | { sleep 0.2; wc -c; }; read go"));
    EXPECT_EQ(command.read_line(), "hello");
    const auto before = peak_memory_kib(command.pid());
    command.write("\n");
    EXPECT_EQ(command.read_line(), "150000000");
    EXPECT_EQ(command.read_line(), "150000000");
    EXPECT_LT(peak_memory_kib(command.pid()) - before, 30'000);
}

}  // namespace
}  // namespace devs::test
