#include "bridge/inside/test_plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/user.hpp"
#include "bridge/json.hpp"

namespace devs::inside {
namespace {

Strings with(Strings words, const std::string& test_path) {
    if (!test_path.empty()) words.push_back(test_path);
    return words;
}

// A package's test script, cut where our options go.
struct Script {
    std::string through_runner;
    std::string rest;  // Further commands, whose failure fails the tests too.
};

// As npm runs a script: with the `node_modules/.bin` of this folder and of those above it.
Strings as_script(const Script& script, const Strings& arguments) {
    std::string folders;
    for (auto folder = fs::current_path(); folder.has_relative_path(); folder = folder.parent_path()) {
        folders += cat(folder / "node_modules/.bin", ':');
    }
    Strings words{"/bin/sh", "-c",
                  cat("PATH=", shell_word(folders), "$PATH; ", script.through_runner, " \"$@\" ", script.rest), "sh"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
}

// Cut after the command that has `word`. A formatter behind a pipe is left out, since we read the report.
std::optional<Script> script_through(const std::string& script, std::string_view word) {
    for (const auto each : split(script, " ;&|")) {
        if (Path(each).stem() != word) continue;
        const auto end = std::min(script.find_first_of(";&|", each.data() - script.data()), script.size());
        const auto next = std::min({script.find("&&", end), script.find(';', end), script.size()});
        return Script{script.substr(0, end), script.substr(next)};
    }
    return std::nullopt;
}

// Node 22 takes a folder for a module, where earlier versions searched it.
Strings node_test_files(const std::string& test_path) {
    if (!is_folder(test_path)) return with({}, test_path);
    Strings files;
    for (const auto& entry : fs::recursive_directory_iterator(test_path)) {
        const auto& path = entry.path();
        const auto whole = cat('/', path);
        if (matches_any(".js .cjs .mjs .ts .cts .mts", path.extension().native()) &&
            !contains(whole, "/node_modules/") &&
            (contains(whole, "/test/") || matches_any("test test-* *.test *-test *_test", path.stem().native()))) {
            files.push_back(path);
        }
    }
    if (files.empty()) fail("there is no test file in ", test_path);
    std::ranges::sort(files);
    return files;
}

// Without the project's own reporters, and with a `test_path` also without its usual files.
TestPlan plan_node(Script script, const std::string& test_path) {
    constexpr std::string_view take_a_value =
        "-r --require --import --loader --experimental-loader --env-file -C --conditions --test-reporter* "
        "--test-*-pattern "
        "--test-concurrency --test-timeout --test-shard --test-coverage-* --test-global-setup";
    const auto end = (script.through_runner + ' ').find("--test ") + std::string_view("--test").size();
    auto command = script.through_runner.substr(0, end) + " --test-reporter=tap";
    std::string_view option;
    for (const auto word : split(std::string_view(script.through_runner).substr(end), " ")) {
        const bool is_value = matches_any(take_a_value, option) && !contains(option, "=");
        const bool is_reporter = (is_value ? option : word).starts_with("--test-reporter");
        if (!is_reporter && (test_path.empty() || is_value || word.starts_with('-'))) command += cat(' ', word);
        option = is_value ? "" : word;
    }
    script.through_runner = std::move(command);
    return {"node", as_script(script, node_test_files(test_path))};
}

std::optional<TestPlan> detect_javascript(const std::string& test_path, const Path& report) {
    const auto text = read_if_present("package.json");
    if (!text) return std::nullopt;
    json::value package;
    try {
        package = parse_json(*text);
    } catch (const Error& error) {
        fail("package.json: ", error.what());
    }
    const std::string script(text_of(member(package, "scripts"), "test"));
    const auto before = text_of(member(package, "scripts"), "pretest");
    const auto prepared = [&](Script chosen) {
        if (!before.empty()) chosen.through_runner = cat("(", before, ") >&2 && ", chosen.through_runner);
        if (!test_path.empty()) chosen.rest.clear();
        return chosen;
    };
    if (const auto node = script_through(script, "--test")) return plan_node(prepared(*node), test_path);
    auto vitest = script_through(script, "vitest");
    auto jest = script_through(script, "jest");
    const auto depends_on = [&](const char* name) {
        const bool listed = !member(member(package, "devDependencies"), name).is_null() ||
                            !member(member(package, "dependencies"), name).is_null();
        return listed ? std::optional(Script{name}) : std::nullopt;
    };
    if (!vitest && !jest) std::tie(vitest, jest) = std::pair(depends_on("vitest"), depends_on("jest"));
    if (vitest) {
        const Strings options{"--watch=false", "--reporter=junit", cat("--outputFile.junit=", report)};
        return TestPlan{"vitest", as_script(prepared(*vitest), with(options, test_path)), report};
    }
    if (jest) {
        return TestPlan{"jest", as_script(prepared(*jest), with({"--json", cat("--outputFile=", report)}, test_path)),
                        report};
    }
    if (script.empty() || contains(script, "no test specified")) return std::nullopt;
    return TestPlan{"script", as_script(prepared({script}), with({}, test_path))};
}

std::optional<TestPlan> detect_meson(const std::string& test_name) {
    if (!status_of("meson.build")) return std::nullopt;
    auto folders = names_in(".");
    std::erase_if(folders, [](const Path& name) { return !status_of(name / "meson-private/coredata.dat"); });
    const auto build =
        folders.empty() || std::ranges::count(folders, "build") != 0 ? "build" : std::ranges::min(folders);
    const auto script = cat(folders.empty() ? R"(meson setup "$0" && )" : "", R"(exec meson test -C "$0" "$@")");
    return TestPlan{"meson", with({"/bin/sh", "-c", script, "./" + build}, test_name),
                    Path(build) / "meson-logs/testlog.junit.xml"};
}

bool has_file(std::string_view globs) {
    return std::ranges::any_of(Strings{".", "test", "tests"}, [&](const auto& folder) {
        return std::ranges::any_of(names_in(folder), [&](const auto& name) { return matches_any(globs, name); });
    });
}

bool uses_pytest() {
    const auto mentions_it = [](const auto& file) { return contains(read_if_present(file).value_or(""), "pytest"); };
    return has_file("pytest.ini conftest.py test_*.py *_test.py") ||
           std::ranges::any_of(Strings{"pyproject.toml", "setup.cfg", "tox.ini"}, mentions_it);
}

// `python -m` also puts the project on the import path.
TestPlan plan_pytest(const std::string& test_path, const Path& report) {
    Strings words{"python3", "-m", "pytest"};
    if (status_of(".venv/bin/pytest")) {
        words[0] = ".venv/bin/python";
    } else if (const auto pytest = find_on_path("pytest")) {
        const auto python = pytest->parent_path() / "python3";
        words = status_of(python) ? Strings{python, "-m", "pytest"} : Strings{*pytest};
    }
    words.push_back(cat("--junitxml=", report));
    return {"pytest", with(words, test_path), report};
}

}  // namespace

TestPlan plan_configured(const Strings& command, const Path& report, const std::string& test_path,
                         const Path& scratch_file) {
    TestPlan plan{"configured", {}, report};
    bool has_place_for_path = false;
    for (const auto& word : command) {
        if (contains(word, "{report}")) plan.report = report.empty() ? scratch_file : report;
        const bool takes_path = contains(word, "{test_path}");
        has_place_for_path = has_place_for_path || takes_path;
        if (takes_path && test_path.empty()) continue;
        plan.command.push_back(
            replace_all(replace_all(word, "{report}", plan.report.native()), "{test_path}", test_path));
    }
    if (!has_place_for_path) plan.command = with(plan.command, test_path);
    return plan;
}

TestPlan detect_runner(const std::string& test_path, const Path& scratch_file) {
    if (matches_any("*.py *.py::*", test_path)) return plan_pytest(test_path, scratch_file);
    if (auto plan = detect_javascript(test_path, scratch_file)) return *plan;
    if (auto plan = detect_meson(test_path)) return *plan;
    if (uses_pytest()) return plan_pytest(test_path, scratch_file);
    if (status_of("package.json") || has_file("*.test.js *.test.mjs *.test.cjs") ||
        matches_any("*.js *.mjs *.cjs", test_path)) {
        return plan_node({"node --test"}, test_path);
    }
    fail("found no tests for node, Vitest, Jest, pytest or Meson in ", fs::current_path(),
         "; set test_command under [mcp] in the policy file");
}

}  // namespace devs::inside
