// The official MCP clients, the conformance suite and real test runners, which `prepare` installs.
#include "bridge/fixture.hpp"

namespace devs::test {
namespace {

class BridgeClients : public Bridge {
protected:
    BridgeClients() {
        env["PATH"] = cat(tools / "conda/bin:", env["PATH"]);
        env["NODE_PATH"] = modules;
        install_program(source_folder / "tests/bridge/official_client.cjs");
        install_program(source_folder / "tests/bridge/add_token.cjs");
    }

    void write_javascript_project(const std::string& script, const std::string& imports) {
        write("package.json", cat(R"({"scripts":{"test":")", script, "\"}}"));
        write("good.test.js", imports + "test('fine', () => {});");
        write("sum.test.js",
              imports + "test('adds', () => {});\ntest('carries', () => { throw new Error('lost a one'); });");
        fs::create_directory_symlink(modules, project / "node_modules");
    }

    void expect_one_failure(const std::string& runner, const std::string& passing_path, const std::string& in_trace) {
        open({"--read", tools});
        EXPECT_THAT(
            call("run_test_task"),
            AllOf(HasAll({{"runner", runner}, {"passed", "false"}, {"totalTests", "3"}, {"failedTests", "1"}}),
                  Has("failures.0.name", HasSubstr("carries")), Has("failures.0.message", HasSubstr("lost a one")),
                  Has("failures.0.stackTrace", HasSubstr(in_trace))));
        EXPECT_THAT(call("run_test_task", cat(R"({"test_path":")", passing_path, "\"}")),
                    HasAll({{"passed", "true"}, {"totalTests", "1"}}));
    }

    const Path tools = tools_folder() / "bridge";
    const Path modules = tools / "npm/node_modules";
};

class OfficialClient : public BridgeClients, public testing::WithParamInterface<const char*> {
protected:
    // `use` runs the client against a session with these options.
    void expect_results_only_in_implementation(const std::function<Outcome(const Strings&)>& use) {
        write_javascript_project("node --test", "const { test } = require('node:test');");
        const auto report = [&](const std::string& phase) {
            const auto outcome = use({"--phase", phase, "--read", tools, "--env", "NODE_PATH"});
            EXPECT_THAT(outcome, Exits(0));
            return parse_json(outcome.out);
        };
        EXPECT_THAT(
            report("implementation"),
            HasAll({{"result.passed", "false"}, {"result.totalTests", "3"}, {"result.failures.0.name", "carries"}}));
        EXPECT_EQ(report("research"), (Fields{{"tools", "read_file inspect_state"}, {"refusal", "403"}}));
    }

    const Strings client{"official_client.cjs", GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Package, OfficialClient, testing::Values("sdk", "client"),
                         [](const auto& each) { return each.param; });

TEST_P(OfficialClient, WorksOverStdioFromTheHost) {
    expect_results_only_in_implementation(
        [&](const Strings& options) { return run(client + Strings{product, "mcp"} + options); });
}

TEST_P(OfficialClient, WorksOverHttpFromTheHost) {
    expect_results_only_in_implementation([&](const Strings& options) {
        devs({"stop", "tools"});
        start_session(Strings{"--mcp"} + options);
        const std::string port(split(endpoint, ":/").at(2));
        return run(client, {.env = {{"MCP_HOST", "127.0.0.1"}, {"MCP_PORT", port}, {"MCP_TOKEN", token}}});
    });
}

TEST_P(OfficialClient, WorksOverHttpInside) {
    expect_results_only_in_implementation(
        [&](const Strings& options) { return devs(Strings{"run", "--mcp"} + options + client); });
}

TEST_P(OfficialClient, WorksThroughTheRelayInside) {
    expect_results_only_in_implementation([&](const Strings& options) {
        return devs(Strings{"run", "--mcp"} + options + client + Strings{"/mcp-server/mcp-server"});
    });
}

// The other scenarios need prompts, resources, logging or tasks, or a tool that sends images or asks for input.
TEST_F(BridgeClients, ConformanceScenariosForToolsPass) {
    start_session(Strings{"--mcp"} + policy(R"([mcp]
        tools = [{ name = "test_simple_text", command = ["echo", "text"] },
                 { name = "test_error_handling", command = ["false"] },
                 { name = "test_logging_tool", command = ["true"] },
                 { name = "test_streaming_elicitation", command = ["true"] }])"));
    serve(Side::workstation, "127.0.0.1:3000", {"add_token.cjs", "3000", endpoint}, {.env = {{"MCP_TOKEN", token}}});
    // So do these checks within two of them.
    const std::map<std::string_view, Strings> inapplicable{
        {"server-stateless", {"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}},
        {"caching",
         {"sep-2549-prompts-list-caching-hints", "sep-2549-resources-list-caching-hints",
          "sep-2549-resources-templates-list-caching-hints"}},
    };
    const std::string in_both =
        " tools-list tools-call-simple-text tools-call-error server-sse-multiple-streams dns-rebinding-protection";
    const Fields by_version{{"2025-11-25", "server-initialize server-session-lifecycle ping" + in_both},
                            {"2026-07-28", "server-stateless caching http-header-validation" + in_both}};
    std::size_t passed = 0;
    for (const auto& [version, scenarios] : by_version) {
        for (const auto scenario : split(scenarios, " ")) {
            run({modules / ".bin/conformance", "server", "--url", "http://127.0.0.1:3000/mcp", "--scenario",
                 cat(scenario), "--spec-version", version, "--output-dir", "results"});
            auto checks = parse_json(must("cat results/*/checks.json && rm -r results"));
            Strings failed;
            for (int at = 0; checks.contains(cat(at, ".id")); ++at) {
                const auto& status = checks[cat(at, ".status")];
                if (status == "FAILURE") failed.push_back(checks[cat(at, ".id")]);
                if (status == "SUCCESS") ++passed;
            }
            EXPECT_EQ(failed, inapplicable.contains(scenario) ? inapplicable.at(scenario) : Strings())
                << scenario << ' ' << version;
        }
    }
    EXPECT_EQ(passed, 68U);  // The manual gives this number.
}

TEST_F(BridgeClients, NodeTestsAreRead) {
    write_javascript_project("node --test", "const { test } = require('node:test');");
    expect_one_failure("node", "good.test.js", "sum.test.js:2");
}

TEST_F(BridgeClients, VitestTestsAreRead) {
    write_javascript_project("vitest run --globals --no-cache && echo done", "");
    expect_one_failure("vitest", "good.test.js", "sum.test.js:2");
}

TEST_F(BridgeClients, JestTestsAreRead) {
    write_javascript_project("jest", "");
    expect_one_failure("jest", "good.test.js", "sum.test.js:2");
}

TEST_F(BridgeClients, PytestTestsAreRead) {
    write("tests/test_good.py", "def test_fine(): pass\n");
    write("tests/test_sum.py", "def test_adds(): pass\ndef test_carries(): assert 1 == 2, 'lost a one'\n");
    expect_one_failure("pytest", "tests/test_good.py", "test_sum.py:2");
}

TEST_F(BridgeClients, MesonTestsAreRead) {
    write("meson.build",
          "project('sum')\nsh = find_program('sh')\n"
          "test('fine', sh, args: ['-c', ':'])\ntest('adds', sh, args: ['-c', ':'])\n"
          "test('carries', sh, args: ['-c', 'echo lost a one >&2; echo in line 2; exit 1'])\n");
    expect_one_failure("meson", "fine", "in line 2");
}

}  // namespace
}  // namespace devs::test
