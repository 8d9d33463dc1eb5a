#include "docker/engines.hpp"

#include <sys/mount.h>

#include "base/error.hpp"

namespace devs::test {

void Engine::SetUpTestSuite() {
    static const auto outcome =
        Process({source_folder / "tests/docker/start-engines", tools_folder() / "docker"},
                {.env = {{"PATH", getenv("PATH")}, {"HOME", "/run"}, {"PRIVATE_NETWORK", network_folder}},
                 .cwd = "/",
                 .user = User::root,
                 .deadline = 5 * patience})
            .wait();
    // A failure here would count as a skip, so each test's constructor reports it.
    if (outcome.status != 0) replace_file("/run/engines-failed", testing::PrintToString(outcome));
}

Engine::Engine(const std::string& name) {
    if (const auto problem = read_if_present("/run/engines-failed")) fail("cannot start the engines: ", *problem);
    // The engines outlive a test and cannot see its mounts, so it uses the folders below them, emptied.
    for (const char* folder : {"/home", "/run/user/1000"}) check(umount2(folder, MNT_DETACH), "uncover ", folder);
    must("find /home/tester /run/user/1000 -mindepth 1 -delete; chown tester: /home/tester",
         {.cwd = "/", .user = User::root});
    become(User::ordinary);
    env["DOCKER_HOST"] = cat("unix:///run/engines/", name, ".sock");
}

void Engine::TearDown() {
    // An engine may still be removing it when the run ends.
    if (eventually([&] { return containers().empty(); })) return;
    ADD_FAILURE() << "a container was left behind";
    must(cat(client(), " rm --force ", replace_all(containers(), "\n", " ")));
}

std::string Engine::client() {
    return shell_word((tools_folder() / "docker/usr/bin/docker").native());
}

}  // namespace devs::test
