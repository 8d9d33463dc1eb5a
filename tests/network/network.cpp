#include "network/network.hpp"

#include <fcntl.h>
#include <sched.h>

#include "base/error.hpp"

#include "support/npm_package.hpp"

namespace devs::test {

std::string request(const std::string& line, const std::string& host, const Strings& headers, bool last) {
    auto lines = Strings{line + " HTTP/1.1", "Host: " + host} + headers;
    if (last) lines.emplace_back("Connection: close");
    return join(lines, "\r\n") + "\r\n\r\n";
}

std::string statuses(const Outcome& outcome) {
    const std::string mark = "HTTP/1.1 ";
    Strings codes;
    for (auto at = outcome.out.find(mark); at != std::string::npos; at = outcome.out.find(mark, at + 1)) {
        codes.push_back(outcome.out.substr(at + mark.size(), 3));
    }
    return codes.empty() ? "no reply: " + outcome.err : join(codes, " ");
}

std::size_t occurrences(std::string_view text, std::string_view part) {
    std::size_t total = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++total;
    return total;
}

Network::Network() {
    for (const char* name : {"origin.py", "talk.py", "websocket_peer.py", "http2_peer.js"}) {
        install_program(source_folder / "tests/network" / name);
    }
}

Network::~Network() {
    fs::remove_all(web_files);
    for (const auto& name : names_in(web_root / "upload")) fs::remove_all(web_root / "upload" / name);
    if (first_network_) {
        EXPECT_THAT(run({"ip", "link", "delete", "eth0"}, {.user = User::root}), Exits(0));
        EXPECT_EQ(setns(first_network_.get(), CLONE_NEWNET), 0);
    }
}

Process& Network::start_origin(const Path& certificate, const std::string& address, Side side) {
    const auto endpoint = contains(address, ":") ? cat('[', address, "]:80") : address + ":80";
    origin_ = &serve(side, endpoint, {"origin.py", address, certificate});
    return *origin_;
}

void Network::release_origin() {
    replace_file(scratch / "go", "");
}

Path Network::issue_certificate(const std::string& names, const Path& ca) {
    auto stem = scratch / "server";
    must(cat("set -f; issue-certificate ", stem, ' ', ca, ' ', names), {.user = User::root});
    return stem;
}

Path Network::make_company_ca() {
    auto stem = scratch / "company";
    must(cat("issue-certificate ", stem), {.user = User::root});
    return stem;
}

void Network::make_git_repository() {
    must(R"(git init -q -b main draft && echo tool >draft/README && git -C draft add README
            git -C draft -c user.name=Tester -c user.email=tester@example.com commit -qm First
            git clone -q --bare draft git/team/tool.git)",
         {.env = {{"HOME", scratch}}, .cwd = scratch, .user = User::ordinary});
}

std::string Network::publish_npm_package(const std::string& name, const std::string& more_fields) {
    const std::string registry = "https://registry.example.com/files/npm/";
    const NpmPackage package{name, more_fields};
    const auto archive = web_files / "npm" / (name + ".tgz");
    const auto index = write(web_files / "npm" / name, "");
    write(scratch / "package/package.json", package.manifest());
    write(scratch / "package/index.js", cat("console.log('", name, " is installed');\n"));
    write(index, package.index(registry + name + ".tgz", must(NpmPackage::packing_script(scratch, archive))));
    return registry;
}

void Network::move_to_new_workstation(const std::string& reachable) {
    first_network_ = open_file("/proc/self/ns/net", O_RDONLY);
    check(unshare(CLONE_NEWNET), "make a network namespace");
    must(R"(ip link set lo up
            ip link add eth0 up type veth peer name second netns internet
            ip address add 192.0.2.2/24 dev eth0
            on-internet ip address add 192.0.2.1/24 dev second
            on-internet ip link set second up
            ip route add via 192.0.2.1 to )" +
             reachable,
         {.user = User::root});
}

std::string NetworkOfEitherScheme::talk_to(const std::string& host) {
    return GetParam() == "https" ? cat("talk.py ", host, ":443 --tls ", host) : cat("talk.py ", host, ":80");
}

Outcome NetworkOfEitherScheme::send(const Strings& run_options, const std::string& host, const std::string& bytes) {
    return inside(run_options, talk_to(host), {.input = bytes});
}

}  // namespace devs::test
