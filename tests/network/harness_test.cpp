// What every other test takes for granted about its surroundings.

#include <csignal>

#include "support/workstation.hpp"

namespace devs::test {
namespace {

using Harness = Workstation;

TEST_F(Harness, ServersAnswerAndKeepLogs) {
    EXPECT_THAT(outside("curl -sS https://no.example.com/hello"), Prints("hello\n"));
    EXPECT_THAT(dns_log(), HasSubstr("no.example.com. A"));
    EXPECT_THAT(http_log(), HasSubstr("no.example.com GET /hello"));
}

TEST_F(Harness, NoLinkLeadsOut) {
    EXPECT_EQ(must("ip -o link | cut -d' ' -f2 | cut -d@ -f1"), "lo:\neth0\n");
    EXPECT_EQ(must("ip -o link | cut -d' ' -f2 | cut -d@ -f1", {.side = Side::internet}), "lo:\nuplink\n");
}

TEST_F(Harness, TestChangesRecordsAndStartsServers) {
    set_dns_records("new.example.net. A 203.0.113.20");
    serve(Side::internet, "203.0.113.20:7", {"socat", "TCP-LISTEN:7,bind=203.0.113.20,reuseaddr,fork", "PIPE"});
    EXPECT_THAT(outside("socat -t60 - TCP:new.example.net:7", {.input = "echo"}), Prints("echo"));
}

TEST_F(Harness, CommandsRunAsEitherUserWithFreshHomes) {
    EXPECT_EQ(must("id -u; pwd; ls -A ~"), "1000\n/home/tester/project\nproject\n");
    become(User::root);
    EXPECT_EQ(must("id -u; pwd; ls -A ~"), "0\n/root/project\nproject\n");
}

TEST_F(Harness, TerminalCarriesKeysAndSignals) {
    auto shell = start({"sh", "-c", "stty size; exec cat"}, {.terminal = true});
    shell.await_output("24 80");
    shell.signal(SIGTERM);
    EXPECT_THAT(shell.wait(), Exits(143));
}

TEST_F(Harness, CopyOfASystemFolderIsPrivate) {
    use_copy_of("/etc");
    EXPECT_EQ(must("stat -c %a /etc; id -un"), "755\ntester\n");
    write("/etc/added", "");
    EXPECT_FALSE(fs::exists("/proc/1/root/etc/added"));
}

}  // namespace
}  // namespace devs::test
