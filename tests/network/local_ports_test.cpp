#include "network/network.hpp"

namespace devs::test {
namespace {

class LocalPorts : public Network {
protected:
    // A server inside that echoes on `address` port 3000, until its input ends.
    Process start_server_inside(const Strings& options, const std::string& address) {
        write("server.py", R"(
import socket, sys, threading
server = socket.create_server((sys.argv[1], 3000), family=socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET)
def serve():
    while True:
        with server.accept()[0] as peer:
            peer.sendall(b"inside: " + peer.makefile("rb").read())
threading.Thread(target=serve, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
)");
        auto server = start_inside(options, "python3 server.py " + address);
        server.await_output("ready");
        return server;
    }

    static std::string ping(const std::string& endpoint) {
        return cat("printf ping | talk.py --half-close ", endpoint);
    }

    const Path site = network_folder / "site";
};

class LocalPortsOn : public LocalPorts, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Loopback, LocalPortsOn, testing::Values("127.0.0.1", "::1"),
                         [](const auto& test) { return test.param == "::1" ? "Ipv6" : "Ipv4"; });

TEST_P(LocalPortsOn, HostPortReachesTheHostsServerFromBothFamilies) {
    start_origin(site, GetParam(), Side::workstation);
    for (const std::string host : {"localhost", "127.0.0.1", "[::1]"}) {
        EXPECT_THAT(inside({"--host-port", "7001"}, ping(host + ":7001")), Prints("welcome\nping")) << host;
    }
}

TEST_P(LocalPortsOn, PublishedServerIsReachedFromBothFamilies) {
    auto server = start_server_inside({"--publish", "3000"}, GetParam());
    EXPECT_THAT(outside(ping("127.0.0.1:3000")), Prints("inside: ping"));
    EXPECT_THAT(outside(ping("[::1]:3000")), Prints("inside: ping"));
    EXPECT_THAT(server.wait(), AllOf(Exits(0), Err("")));
}

TEST_F(LocalPorts, OnlyTheNamedHostPortIsReached) {
    start_origin(site, "127.0.0.1", Side::workstation);
    EXPECT_THAT(inside({}, ping("localhost:7001")), Fails());
    EXPECT_THAT(inside({"--host-port", "7003"}, ping("localhost:7001")), Fails());
    EXPECT_EQ(origin_log(), "");
    EXPECT_THAT(inside(allow("127.0.0.1:7001"), ping("localhost:7001")), Prints("welcome\nping"));
}

TEST_F(LocalPorts, HostPortCarriesHttp) {
    start_origin(site, "127.0.0.1", Side::workstation);
    EXPECT_THAT(inside({"--host-port", "80"}, fetch + "localhost"), Prints(HasSubstr("Host: localhost")));
}

TEST_F(LocalPorts, HostPortWithNoServerIsAnError) {
    EXPECT_THAT(inside({"--host-port", "7001"}, "talk.py localhost:7001"), AllOf(Fails(), Out("")));
}

TEST_F(LocalPorts, ServerInsideIsPrivateUnlessPublished) {
    const auto server = start_server_inside({}, "0.0.0.0");
    EXPECT_THAT(outside(ping("127.0.0.1:3000")), Err(HasSubstr("ConnectionRefusedError")));
}

TEST_F(LocalPorts, PublishedPortListensOnLoopbackOnly) {
    const auto server = start_server_inside({"--publish", "4000:3000"}, "0.0.0.0");
    EXPECT_THAT(outside(ping("127.0.0.1:4000")), Prints("inside: ping"));
    for (const std::string address : {"198.51.100.2", "[2001:db8:100::2]"}) {
        EXPECT_THAT(outside(ping(address + ":4000"), {.side = Side::internet}),
                    Err(HasSubstr("ConnectionRefusedError")));
    }
}

TEST_F(LocalPorts, PublishedPortWithNoServerYetIsAnError) {
    auto command = start_inside({"--publish", "3000"}, "echo ready; cat");
    command.await_output("ready");
    EXPECT_THAT(outside("talk.py 127.0.0.1:3000"), Fails());
    EXPECT_THAT(command.wait(), Exits(0));
}

TEST_F(LocalPorts, PortInUseStopsTheRun) {
    start_origin(site, "127.0.0.1", Side::workstation);
    EXPECT_THAT(inside({"--publish", "7001:3000"}, "touch ran"), AllOf(Exits(125), Err(HasSubstr("7001"))));
    EXPECT_FALSE(fs::exists(project / "ran"));
}

}  // namespace
}  // namespace devs::test
