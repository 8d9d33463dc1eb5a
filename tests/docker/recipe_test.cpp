// devs-sandbox itself inside a Docker container, as devs-sandbox-ci(7) describes it.

#include "docker/engines.hpp"

namespace devs::test {
namespace {

const std::string seccomp = " --security-opt seccomp=unconfined";
const std::string apparmor = " --security-opt apparmor=unconfined";  // Matters only on a host with AppArmor.
const std::string paths = " --security-opt systempaths=unconfined";

class Recipe : public Engine {
protected:
    Outcome in_container(const std::string& options) {
        return outside(cat(client(), " run --rm --workdir /work ", options,
                           " product devs-sandbox run --allow ok.example.com --",
                           " curl -s https://no.example.com/hello https://ok.example.com/hello"));
    }

    static auto IsSandboxed() { return AllOf(Prints("hello\n"), Err(HasSubstr("--allow no.example.com"))); }

    static auto NamesTheFix() { return AllOf(Exits(125), Out(""), Err(HasSubstr(seccomp + apparmor + paths))); }
};

TEST_F(Recipe, ThreeOptionsAreEnough) {
    EXPECT_THAT(in_container(seccomp + apparmor + paths), IsSandboxed());
    EXPECT_THAT(in_container(seccomp + apparmor + paths + " --user 1000:1000 --env HOME=/home/tester --cap-drop ALL"),
                IsSandboxed());
}

TEST_F(Recipe, DefaultContainerIs125WithTheFix) {
    EXPECT_THAT(in_container(""), NamesTheFix());
    EXPECT_EQ(http_log(), "");
}

TEST_F(Recipe, FewerOptionsAre125WithTheFix) {
    EXPECT_THAT(in_container(apparmor + paths), NamesTheFix());
    EXPECT_THAT(in_container(seccomp + apparmor), NamesTheFix());
}

}  // namespace
}  // namespace devs::test
