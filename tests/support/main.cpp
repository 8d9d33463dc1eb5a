// The entry point of the end-to-end tests: the executable starts itself again in a private network.
//
//   DEVS_SANDBOX_BINARY   the product under test
//   DEVS_SANDBOX_SOURCE   the checkout, if it has moved since the build

#include <sys/mount.h>

#include <csignal>

#include "base/error.hpp"
#include "support/workstation.hpp"

namespace devs::test {
namespace {

void enter_private_network(char** argv) {
    if (!getenv("DEVS_SANDBOX_BINARY")) fail("set DEVS_SANDBOX_BINARY to the devs-sandbox under test");
    const char* moved = getenv("DEVS_SANDBOX_SOURCE");
    std::string script = Path(moved ? moved : DEVS_SOURCE_FOLDER) / "tools/private-network";
    std::string option = "--root";
    std::string self = fs::read_symlink("/proc/self/exe");
    std::vector<char*> words{script.data(), option.data(), self.data()};
    while (*++argv) words.push_back(*argv);
    words.push_back(nullptr);
    check(execv(words[0], words.data()), "run ", script);
}

// The fixture covers the homes, where the build folder may be.
void keep_program_folder() {
    fs::create_directory(program_folder);
    const auto folder = fs::read_symlink("/proc/self/exe").parent_path();
    check(mount(folder.c_str(), program_folder.c_str(), nullptr, MS_BIND, nullptr), "mount ", folder);
}

}  // namespace
}  // namespace devs::test

int main(int argc, char** argv) try {
    if (!getenv("PRIVATE_NETWORK")) devs::test::enter_private_network(argv);
    devs::test::keep_program_folder();
    std::signal(SIGPIPE, SIG_IGN);
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
} catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 2;
}
