// Fixtures with a real Docker and a real Podman; start-engines lists their images.
#pragma once

#include "support/workstation.hpp"

namespace devs::test {

class Engine : public Workstation {
public:
    static void SetUpTestSuite();
    void TearDown() override;

protected:
    explicit Engine(const std::string& name = "docker");

    // Docker's own client, which speaks to either engine.
    static std::string client();
    std::string containers() { return must(client() + " ps --all --quiet --no-trunc"); }

    const Strings busybox{"--docker", "busybox"};
    const Strings curl{"--docker", "curl"};
};

class EitherEngine : public Engine, public testing::WithParamInterface<std::string> {
protected:
    EitherEngine() : Engine(GetParam()) {}
};

#define FOR_BOTH_ENGINES(fixture)                                              \
    INSTANTIATE_TEST_SUITE_P(On, fixture, testing::Values("docker", "podman"), \
                             [](const auto& test) { return test.param; })

}  // namespace devs::test
