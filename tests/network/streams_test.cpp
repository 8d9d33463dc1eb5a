// Nothing is lost, held back or passed off as complete.

#include <csignal>
#include <thread>

#include "network/network.hpp"

namespace devs::test {
namespace {

using Streams = Network;
using StreamsOver = NetworkOfEitherScheme;
FOR_BOTH_SCHEMES(StreamsOver);

const Strings passed_through = allow(own + ":*");
const Strings inspected = allow(own + "/*");

TEST_F(Streams, CommandThatExitsRightAfterWritingLosesNothing) {
    auto& origin = start_origin();
    EXPECT_THAT(inside(passed_through, cat("head -c 20000000 /dev/zero | socat -u -t0 - TCP:", own, ":7002")),
                Exits(0));
    origin.await_output("received 20000000 bytes");
}

TEST_F(Streams, CommandThatExitsRightAfterConnectingLosesNothing) {
    auto& origin = start_origin();
    EXPECT_THAT(inside(passed_through, cat("exec bash -c 'printf 12345 >/dev/tcp/", own, "/7002'")), Exits(0));
    origin.await_output("received 5 bytes");
}

TEST_F(Streams, ServersResetIsAnErrorNotAnEnd) {
    start_origin();
    auto client = start_inside(passed_through, cat("talk.py ", own, ":7005 </dev/null"));
    client.await_output("the first half");
    release_origin();
    EXPECT_THAT(client.wait(), AllOf(Fails(), Err(HasSubstr("ConnectionResetError"))));
}

TEST_P(StreamsOver, ResetInABodyWithoutALengthIsAnError) {
    start_origin();
    for (const auto& rules : {passed_through, inspected}) {
        fs::remove(scratch / "go");
        auto client = start_inside(rules, fetch + "-N " + url(own + "/cut"));
        client.await_output("the first half");
        release_origin();
        EXPECT_THAT(client.wait(), Fails()) << rules[1];
    }
}

TEST_F(Streams, KilledSupervisorLeavesTheServerAnErrorNotAnEnd) {
    auto& origin = start_origin();
    auto client = start_inside(passed_through, cat("socat - TCP:", own, ":7001"), {.input = "the first half\n"});
    client.await_output("the first half");
    client.signal(SIGKILL);
    origin.await_output("ended by ConnectionResetError");
    EXPECT_THAT(client.wait(), Exits(128 + SIGKILL));
}

TEST_F(Streams, KilledSupervisorNeverLooksLikeTheEndOfADownload) {
    start_origin();
    auto client = start_inside(passed_through, cat("talk.py ", own, ":7005 </dev/null && touch complete"));
    client.await_output("the first half");
    client.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return run({"pgrep", "-x", "talk.py"}).status == 1; }));
    EXPECT_FALSE(fs::exists(project / "complete"));
}

TEST_F(Streams, ReplyRunsToItsEndAfterTheClientHalfCloses) {
    start_origin();
    EXPECT_THAT(inside(passed_through, cat("head -c 3000000 /dev/zero | talk.py ", own, ":7003 --half-close | wc -c")),
                AllOf(Prints("3000000\n"), Err("")));
}

TEST_F(Streams, UploadRunsToItsEndAfterTheServerHalfCloses) {
    auto& origin = start_origin();
    write("late.py", R"(
import socket
peer = socket.create_connection(("own.example.com", 7004))
assert peer.recv(1) == b""
peer.sendall(bytes(3000000))
)");
    EXPECT_THAT(inside(passed_through, "python3 late.py"), Exits(0));
    origin.await_output("received 3000000 bytes");
}

TEST_F(Streams, HttpClientThatHalfClosesStillGetsItsReply) {
    start_origin();
    EXPECT_EQ(statuses(inside(passed_through, cat("talk.py ", own, ":80 --half-close"),
                              {.input = request("GET /", own, {}, false)})),
              "200");
}

TEST_F(Streams, StalledReadersDoNotHoldUpAnotherDownload) {
    write("stall.py", R"(
import socket, subprocess
stalled = [socket.create_connection(("ok.example.com", 80)) for _ in range(20)]
for peer in stalled:
    peer.sendall(b"GET /big HTTP/1.1\r\nHost: ok.example.com\r\n\r\n")
    assert peer.recv(12) == b"HTTP/1.1 200"
subprocess.run("curl -sS -r 1-20000000 ok.example.com/big | wc -c", shell=True)
)");
    EXPECT_THAT(inside(allow(ok), "python3 stall.py"), Prints("20000000\n"));
}

TEST_F(Streams, WholeReplyArrivesThoughAResetFollowsIt) {
    start_origin();
    const auto count_replies = cat("curl -sS 'http://", own, "/slam?[1-40]' | grep -c whole");
    EXPECT_THAT(outside(count_replies), Prints("40\n"));
    EXPECT_THAT(inside(allow(own), count_replies), Prints("40\n"));
}

TEST_P(StreamsOver, EventArrivesBeforeTheNextIsSent) {
    start_origin();
    for (const auto& rules : {passed_through, inspected}) {
        fs::remove(scratch / "go");
        auto client = start_inside(rules, fetch + "-N " + url(own + "/events"));
        client.await_output("data: first\n\n");
        release_origin();
        EXPECT_THAT(client.wait(), Prints("data: first\n\ndata: second\n\n")) << rules[1];
    }
}

TEST_P(StreamsOver, WebSocketWorksButIsNoDownload) {
    serve(Side::internet, own_address + ":80", {"websocket_peer.py", "serve"});
    const auto converse = "websocket_peer.py " + replace_all(url(own), "http", "ws");
    for (const auto& rules : {passed_through, inspected}) {
        EXPECT_THAT(inside(rules, converse), Prints("ONE\nTWOTW\nTHREE\n")) << rules[1];
    }
    EXPECT_THAT(inside(allow("GET,HEAD " + own + "/*"), converse), AllOf(Fails(), Err(HasSubstr("HTTP 403"))));
}

TEST_F(Streams, TwoWayHttp2CallWorksUnlessTheHostIsInspected) {
    serve(Side::internet, own_address + ":443", {"http2_peer.js", "serve"});
    for (const auto& url : {"https://" + own, cat("http://", own, ":50051")}) {
        EXPECT_THAT(inside(passed_through, "http2_peer.js " + url), Prints("ONE\nTWO\nstatus 0\n"));
    }
    EXPECT_THAT(inside(inspected, "http2_peer.js https://" + own),
                AllOf(Fails(), Err(AllOf(HasSubstr("only HTTP/2"), HasSubstr("--allow " + own)))));
}

using SlowStreams = Network;

TEST_F(SlowStreams, StreamThatIsSilentForMinutesIsNotCut) {
    start_origin();
    std::list<Process> clients;
    for (const auto& rules : {passed_through, inspected}) {
        for (const std::string scheme : {"http://", "https://"}) {
            clients.push_back(start_inside(rules, cat(fetch, "-N --no-keepalive ", scheme, own, "/events")));
            clients.back().await_output("data: first");
        }
    }
    std::this_thread::sleep_for(std::chrono::seconds(130));
    release_origin();
    for (auto& client : clients) EXPECT_THAT(client.wait(), Prints(HasSubstr("data: second")));
}

}  // namespace
}  // namespace devs::test
