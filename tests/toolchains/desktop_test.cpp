// A real browser and real shells.
#include "support/workstation.hpp"

namespace devs::test {
namespace {

using Browser = Workstation;
using Shell = Workstation;

std::string chromium(const std::string& arguments) {
    return "chromium --headless --disable-gpu --no-first-run --disable-background-networking "
           "--disable-component-update --disable-sync --user-data-dir=$(mktemp -d) " +
           arguments;
}

TEST_F(Browser, RunsNestedWithItsOwnSandboxOnAndIsStillFiltered) {
    use_empty("/tmp");
    write(web_root / "probe.html", R"(<!doctype html><body><script>
const reach = (host) => fetch(`http://${host}/hello`, {mode: "no-cors"}).then(() => "reached", () => "failed");
Promise.all(["ok.example.com", "no.example.com"].map(reach)).then((all) => document.body.append(all.join("+")));
</script>)");
    const auto visit = chromium("--virtual-time-budget=20000 --dump-dom http://ok.example.com/probe.html");
    EXPECT_THAT(inside({"--nested", "--allow", "ok.example.com"}, visit),
                AllOf(Prints(HasSubstr("reached+failed")), Err(HasSubstr("--allow no.example.com"))));
    EXPECT_THAT(http_log(), Not(HasSubstr("no.example.com")));
    EXPECT_THAT(outside(visit), Prints(HasSubstr("reached+reached")));
    // It refuses to start without its sandbox, so it had one above.
    EXPECT_THAT(inside({"--allow", "ok.example.com"}, visit), AllOf(Fails(), Out("")));
}

TEST_F(Browser, DrawsTheHtmlReportInBothSchemesAndLoadsNothing) {
    use_empty("/tmp");
    const std::string hostile = "<img src=http://no.example.com/x><script>document.title=1</script>";
    inside({"--allow", "ok.example.com", "--audit-log", "/srv/log"},
           "curl http://ok.example.com/hello; curl http://no.example.com/");
    const auto time = audit_log().events.back().at("timestampMs");
    write("/srv/log",
          cat(read("/srv/log"), R"({"event":"dns_blocked","timestampMs":)", time, R"(,"host":")", hostile, "\"}\n"));
    must("devs-sandbox report --html /srv/log >report.html");
    write("inspect.html", R"html(<!doctype html><script>
function inspect(page) {
  const all = (selector) => [...page.querySelectorAll(selector)];
  const drawn = (selector) => all(selector).some((bar) => bar.offsetHeight > 2 && bar.offsetWidth > 2);
  document.body.textContent = "RESULT" + encodeURIComponent(JSON.stringify({
    hosts: all("tbody tr").map((row) => `${row.cells[0].innerText} ${row.cells[1].innerText}`),
    timeline: drawn("#timeline i.allowed") && drawn("#timeline i.refused"),
    active: all("script, img, link, [src], [href]").length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    light: getComputedStyle(page.body).backgroundColor.match(/\d+/)[0] > 128,
  })) + "RESULT";
}
</script><iframe src="report.html" width="1200" onload="inspect(this.contentDocument)"></iframe>)html");
    for (const bool light : {true, false}) {
        const auto page =
            must(chromium(cat("--allow-file-access-from-files --blink-settings=preferredColorScheme=", light ? 1 : 0,
                              " --dump-dom inspect.html | grep -o 'RESULT%.*RESULT'")));
        const auto seen = parse_json(percent_decode(replace_all(page, "RESULT", "")));
        EXPECT_THAT(seen, testing::IsSupersetOf(Fields{{"hosts.2", "ok.example.com allowed"},
                                                       {"timeline", "true"},
                                                       {"active", "0"},
                                                       {"overflows", "false"},
                                                       {"light", light ? "true" : "false"}}));
        EXPECT_THAT(seen, testing::Contains(testing::Pair(testing::_, hostile + " refused")));
    }
    EXPECT_THAT(http_log(), Not(HasSubstr("no.example.com")));
}

const Fields completions = {{"doc", "doctor"},
                            {"run --fresh", "--fresh-home"},
                            {"run --preset hugg", "huggingface"},
                            {"policy exp", "explain"}};

TEST_F(Shell, ZshCompletesCommandsOptionsAndPresets) {
    must("mkdir ~/functions; devs-sandbox completion zsh >~/functions/_devs-sandbox");
    write(home / ".zshrc", "fpath=(~/functions $fpath); autoload compinit; compinit -u; bindkey -e; PS1='zsh: '\n");
    auto shell = start({"zsh", "-i"}, {.terminal = true});
    for (const auto& [typed, completed] : completions) {
        shell.await_output("zsh: ");
        shell.write(cat("devs-sandbox ", typed, "\t\x01printf '<%s>' \n"));
        shell.await_output("<devs-sandbox>");
        EXPECT_THAT(shell.await_output(completed + ">"), testing::EndsWith(cat('<', completed, '>')));
    }
}

TEST_F(Shell, FishCompletesCommandsOptionsAndPresets) {
    for (const auto& [typed, completed] : completions) {
        EXPECT_THAT(
            run({"fish", "-c", cat("devs-sandbox completion fish | source; complete -C 'devs-sandbox ", typed, "'")}),
            AllOf(Prints(StartsWith(completed)), Err("")));
    }
}

}  // namespace
}  // namespace devs::test
