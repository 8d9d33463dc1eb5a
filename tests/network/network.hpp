// The servers and short forms that the network tests share.
#pragma once

#include "support/workstation.hpp"

namespace devs::test {

// Two names on one address; only the first is ever allowed.
inline const std::string ok = "ok.example.com";
inline const std::string no = "no.example.com";

// Where origin.py listens, and another name for that address.
inline const std::string own = "own.example.com";
inline const std::string own_address = "203.0.113.20";
inline const std::string neighbour = "neighbour.own.example.com";

inline const std::string refusal_body = "Egress blocked by policy";

// Commands that want a URL after them.
inline const std::string fetch = "curl -sS --fail --globoff ";
inline const std::string fetch_by_proxy = fetch + "--proxy $DEVS_SANDBOX_PROXY ";
inline const std::string status_from = "curl -s --globoff -o /dev/null -w '%{http_code} ' ";

template <typename... Rules>
Strings allow(const Rules&... rules) {
    return (Strings{} + ... + Strings{"--allow", rules});
}

// A request as it goes on the wire. Unless `last` is false it asks the server to close afterwards.
std::string request(const std::string& line, const std::string& host, const Strings& headers = {}, bool last = true);

// The codes of all status lines in a stream of replies, as "200 403".
std::string statuses(const Outcome& outcome);

std::size_t occurrences(std::string_view text, std::string_view part);

class Network : public Workstation {
public:
    ~Network() override;

protected:
    Network();

    // Starts origin.py. `certificate` is the stem of a .pem and a .key file.
    Process& start_origin(const Path& certificate = network_folder / "site", const std::string& address = own_address,
                          Side side = Side::internet);
    std::string origin_log() { return origin_->so_far().out; }
    static void release_origin();

    // Returns the stem, in `scratch`, of a certificate for `names` from the network's CA or another.
    Path issue_certificate(const std::string& names, const Path& ca = network_folder / "ca");
    Path make_company_ca();

    // /srv/git/team/tool.git, which holds one file, README.
    void make_git_repository();

    // Publishes version 1.0.0 of `name` as static files, and returns the registry's URL.
    std::string publish_npm_package(const std::string& name, const std::string& more_fields = "");

    // Moves the rest of the test to a second workstation, 192.0.2.2, which routes `reachable` alone.
    void move_to_new_workstation(const std::string& reachable);

    // Served at /files, and emptied after each test.
    const Path web_files = web_root / "files";

private:
    Process* origin_ = nullptr;
    Fd first_network_;
};

class NetworkOfEitherUser : public Network, public testing::WithParamInterface<User> {
protected:
    NetworkOfEitherUser() { become(GetParam()); }
};

// For promises that hold both for plain HTTP and inside TLS.
class NetworkOfEitherScheme : public Network, public testing::WithParamInterface<std::string> {
protected:
    static std::string url(const std::string& rest) { return cat(GetParam(), "://", rest); }

    // The command that sends its input to `host` on this scheme's port; and a run of it inside.
    static std::string talk_to(const std::string& host);
    Outcome send(const Strings& run_options, const std::string& host, const std::string& bytes);
};

#define FOR_BOTH_SCHEMES(fixture)                                             \
    INSTANTIATE_TEST_SUITE_P(Over, fixture, testing::Values("http", "https"), \
                             [](const auto& test) { return to_upper(test.param); })

}  // namespace devs::test
