// The fixture of every end-to-end test. tools/private-network.d/README.md lists the hosts around it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <list>

#include "support/json.hpp"
#include "support/process.hpp"

namespace devs::test {

using testing::AllOf;
using testing::AnyOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

inline const Path network_folder = "/run/private-network";
inline const Path source_folder = network_folder / "source";    // The checkout.
inline const Path program_folder = network_folder / "program";  // Where the test executable is.
inline const Path web_root = network_folder / "www";
inline const Path product = "/usr/local/sbin/devs-sandbox";  // On PATH.
inline const Path scratch = "/srv";                          // Empty, writable, and in no home or project.

Path tools_folder();  // What the `prepare` scripts downloaded.

Strings operator+(Strings left, const Strings& right);

// Matchers for an Outcome, which a failure prints whole.
testing::Matcher<const Outcome&> Exits(int status);
testing::Matcher<const Outcome&> Fails();  // With a status that is the command's own: not 0, 125 to 127, or 255.
testing::Matcher<const Outcome&> Prints(const testing::Matcher<const std::string&>& out);  // And exits with 0.
testing::Matcher<const Outcome&> Out(const testing::Matcher<const std::string&>& out);
testing::Matcher<const Outcome&> Err(const testing::Matcher<const std::string&>& err);

// Each test has a mount namespace of its own, with fresh homes and runtime folders, an empty
// ~/project, empty server logs and the usual DNS records. The test itself runs as root.
class Workstation : public testing::Test {
public:
    ~Workstation() override;

protected:
    Workstation();

    // Sets `user`, `home`, `project` and the variables that follow from them.
    void become(User who);

    User user = User::ordinary;
    Path home;
    Path project;
    std::map<std::string, std::string> env;

    // `devs-sandbox run OPTIONS -- sh -c SCRIPT`.
    Outcome inside(const Strings& run_options, const std::string& script, const Options& options = {});
    Process start_inside(const Strings& run_options, const std::string& script, const Options& options = {});

    // `sh -c SCRIPT` with no sandbox.
    Outcome outside(const std::string& script, const Options& options = {});

    // `devs-sandbox ARGUMENTS`.
    Outcome devs(const Strings& arguments, const Options& options = {});

    Outcome run(const Strings& argv, const Options& options = {});
    Process start(const Strings& argv, Options options = {});

    // A step of the set-up: returns the script's output, and throws where it fails.
    std::string must(const std::string& script, const Options& options = {});

    // Starts a server, as root unless told otherwise, and waits until a TCP socket listens on
    // `endpoint`, written as ss prints it ("203.0.113.20:80", "[::1]:80"). It ends with the test.
    Process& serve(Side side, const std::string& endpoint, const Strings& argv, Options options = {});

    // A relative path is in the project. The file and new folders belong to `user`.
    Path write(const Path& path, std::string_view content, mode_t mode = 0644);
    std::string read(const Path& path) const;

    // Lets this test change a system folder such as /etc or /tmp: it gets a copy, or an empty one.
    void use_copy_of(const Path& folder);
    void use_empty(const Path& folder);

    // Copies a program to /usr/local/sbin, which is on PATH inside and outside the sandbox.
    static void install_program(const Path& file);

    // Zone-file lines, such as "a.example.net. 1 A 203.0.113.11", in place of those added before.
    void set_dns_records(const std::string& records);

    static std::string dns_log();   // "... NAME. TYPE IN" for each query.
    static std::string http_log();  // "HOST METHOD TARGET VERSION STATUS" for each request.
    AuditLog audit_log() const;     // Of the user's last session.

private:
    Fd first_mounts_;
    std::list<Process> servers_;
    bool changed_dns_ = false;
};

// For TEST_P: derive a fixture from this, and name it in FOR_BOTH_USERS.
class WorkstationOfEitherUser : public Workstation, public testing::WithParamInterface<User> {
protected:
    WorkstationOfEitherUser() { become(GetParam()); }
};

void PrintTo(User user, std::ostream* stream);

#define FOR_BOTH_USERS(fixture)                                                        \
    INSTANTIATE_TEST_SUITE_P(As, fixture, testing::Values(User::ordinary, User::root), \
                             testing::PrintToStringParamName())

}  // namespace devs::test
