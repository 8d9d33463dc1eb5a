// Values, policy files, and the user's settings for other programs.

#include "policy/options.hpp"
#include "policy/policy_edit.hpp"
#include "policy/policy_file.hpp"
#include "policy/values.hpp"
#include "unit/unit.hpp"
#include "view/environment.hpp"
#include "view/git.hpp"
#include "view/npmrc.hpp"
#include "view/toml_filter.hpp"

namespace devs {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string as_on_windows(std::string_view text) {
    return "\xef\xbb\xbf" + replace_all(text, "\n", "\r\n");
}

Config config_of(std::string_view text, Source::Kind kind = Source::Kind::project_file) {
    return read_policy_file(text, {kind, "p.toml", "/project"});
}

std::string problem_in(std::string_view text) {
    return error_of([&] { config_of(text); });
}

Strings allowed_in(std::string_view text) {
    Strings rules;
    for (const auto& rule : config_of(text).allow) rules.push_back(rule.text());
    return rules;
}

TEST(Values, DurationsTakeUnits) {
    EXPECT_EQ(read_duration("500ms"), 500ms);
    EXPECT_EQ(read_duration(" 30 "), 30s);
    EXPECT_EQ(read_duration("1.5M"), 90s);
    EXPECT_EQ(read_duration("1h 30m"), 90min);
    for (const char* text : {"", "s", "-1s", "5x", "1e3", "nan", "inf", "1.2.3", "99999999999999999999d"}) {
        EXPECT_NE(error_of([&] { read_duration(text); }), "") << text;
    }
}

TEST(Values, SizesArePowersOf1024) {
    EXPECT_EQ(read_size("512m"), 512U << 20U);
    EXPECT_EQ(read_size("1.5 GiB"), 3U << 29U);
    EXPECT_EQ(read_size("1048576"), 1U << 20U);
    for (const char* text : {"", "G", "512", "-1G", "4X", "4G4", "4GG", "99999999999T"}) {
        EXPECT_THAT(error_of([&] { read_size(text); }), HasSubstr("512M")) << text;
    }
}

TEST(Values, CountsPortsAndServersStayInRange) {
    EXPECT_EQ(read_cpus("0.5"), 0.5);
    EXPECT_NE(error_of([] { read_cpus("0"); }), "");
    EXPECT_EQ(read_published_port("3000").host, 3000);
    EXPECT_EQ(read_published_port("8080:3000").host, 8080);
    EXPECT_EQ(read_published_port("8080:3000").inside, 3000);
    for (const char* text : {"0", "65536", "80:", "0.0.0.0:80:80", "18446744073709551696"}) {
        EXPECT_NE(error_of([&] { read_published_port(text); }), "") << text;
    }
    EXPECT_EQ(read_dns_server("192.0.2.53").port, 53);
    EXPECT_EQ(read_dns_server("[2001:db8::53]:5353"), (Endpoint{address_of("2001:db8::53"), 5353}));
    EXPECT_THAT(error_of([] { read_dns_server("dns.example"); }), HasSubstr("expected an address"));
}

TEST(Values, ANameIsOnePlainPathComponent) {
    EXPECT_EQ(read_plain_name("work-1.b_2"), "work-1.b_2");
    for (const auto& text : Strings{"", ".", "..", "a/b", "-rf", "a b", "a\n", "é", std::string(65, 'a')}) {
        EXPECT_THAT(error_of([&] { read_plain_name(text); }), HasSubstr("bad name")) << text;
    }
}

TEST(PolicyFiles, ReadTheSameFromAnyEditor) {
    const std::string text =
        "# Why.\n[network]\nallow = [\n  \"A.example\",\n  \"b.example:22, c.example\",\n]\n\nhost_ports = 5432\n"
        "[files]\nread = [\"data/../sets/\"]\nwrite = [\".git\"]\n[Limits]\nTimeout = \"5m\"\ncpus = 0.5\n"
        "[audit]\nfail-on-block = true\n";
    for (const auto& variant : {text, as_on_windows(text)}) {
        const auto config = config_of(variant);
        EXPECT_THAT(allowed_in(variant), ElementsAre("a.example", "b.example:22", "c.example"));
        EXPECT_EQ(config.allow.at(1).origin, "p.toml:5");
        EXPECT_THAT(config.host_ports, ElementsAre(5432));
        EXPECT_EQ(config.files.read, Paths{"/project/sets"});
        EXPECT_TRUE(config.files.write_git && config.files.write.empty() && config.fail_on_block);
        EXPECT_EQ(config.timeout.value(), 5min);
        EXPECT_EQ(config.cpus.value(), 0.5);
    }
}

TEST(PolicyFiles, AMistakeComesWithItsLineAndTheRemedy) {
    for (const auto& [text, remedy] : Pairs{
             {"[network]\nalow = []", "did you mean \"allow\""},
             {"\n[netwrok]", "did you mean \"network\""},
             {"\nallow = []", "in [network]"},
             {"[files]\nallow = []", "in [network]"},
             {"[network]\noffline = \"false\"", "true or false"},
             {"[network]\nallow = [[\"a.example\"]]", "text in quotes"},
             {"[network]\nallow = [\"a.example:0\"]", "1 to 65535"},
             {"[files]\nread = [\"a\\u0000b\"]", "NUL"},
             {"[limits]\ntimeout = 0", "above zero"},
             {"[secrets]\nuse = [\"TOKEN\"]", "NAME@HOST"},
             {"[secrets]\nuse = [\"TOKEN@a.example/path\"]", "not to a path"},
         }) {
        EXPECT_THAT(problem_in(text), AllOf(HasSubstr("p.toml:2: "), HasSubstr(remedy))) << text;
    }
    EXPECT_THAT(problem_in("\xff\xfe[\0n\0"sv), HasSubstr("UTF-8"));
}

TEST(PolicyFiles, OnlyTheUsersOwnMayFetchASecret) {
    for (const char* text : {"secrets.from_command = ['A=echo x']", "secrets.from_file = ['A=/x']"}) {
        EXPECT_THAT(problem_in(text), HasSubstr("config.toml"));
        const auto config = config_of(text, Source::Kind::user_file);
        EXPECT_EQ(config.secret_commands.size() + config.secret_files.size(), 1U);
    }
}

TEST(PolicyFiles, AnAddedToolCanBeTurnedOffUnderItsOwnSpelling) {
    const auto tools =
        config_of("mcp.tools = [{name = 'runLint', command = ['lint']}, {name = 'runLint', roles = []}]").bridge.tools;
    EXPECT_EQ(tools.at(1).name, "runLint");
    EXPECT_THAT(problem_in("mcp.tools = [{name = 'runLint', roles = []}]"), HasSubstr("is not one of"));
}

// Each in a process of its own, since toml++ has ended the whole program over these.
void expect_refusal(const std::string& text) {
    EXPECT_EXIT(::_exit(contains(problem_in(text), "p.toml") ? 0 : 1), testing::ExitedWithCode(0), "")
        << text.substr(0, 20);
}

TEST(PolicyFiles, BrokenSyntaxIsAnErrorAndNoCrash) {
    for (const char* text : {"[network", "a = ", "[\n", "[=", "[.]", "a = [}", "a = [1,}", "\xff"}) {
        expect_refusal(text);
    }
}

TEST(PolicyFiles, DeepKeysAreAnErrorAndNoCrash) {
    for (const char* step : {"a.", "\",\".", "'='."}) expect_refusal(join(Strings(200'000, step), "") + "a = 1");
    expect_refusal("x = { y = '''it's''', " + join(Strings(2000, join(Strings(1000, "a."), "")), "") + "a = 1 }");
}

TEST(PolicyFiles, MergingKeepsCommentsLayoutAndLineEnds) {
    for (const auto& [before, after] : Pairs{
             {"[network] # é\nallow = ['a'] # Why.\n", "[network] # é\nallow = [\"new\", 'a'] # Why.\n"},
             {"[network]\nallow = [\n    'a', # Why.\n]\n", "[network]\nallow = [\n    \"new\",\n    'a', # Why.\n]\n"},
             {"[network]\nallow = [] # Why.\n", "[network]\nallow = [\"new\"] # Why.\n"},
             {"[network]\nallow = 'é' # Why.\n", "[network]\nallow = ['é', \"new\"] # Why.\n"},
             {"[network] # Why.\n[files]\n", "[network] # Why.\nallow = [\"new\"]\n[files]\n"},
             {"# Why.\n[files]", "# Why.\n[files]\n\n[network]\nallow = [\"new\"]\n"},
             {"network.deny = []\n", "network.allow = [\"new\"]\nnetwork.deny = []\n"},
             {"network = { deny = [] }\n", "network = { allow = [\"new\"], deny = [] }\n"},
         }) {
        EXPECT_EQ(add_to_network_list(before, "allow", {"new"}), after);
        EXPECT_EQ(add_to_network_list(as_on_windows(before), "allow", {"new"}), as_on_windows(after));
    }
}

TEST(PolicyFiles, AMergedValueStaysOneValue) {
    const auto* rule = "a.example/\"],offline=true\\";
    EXPECT_THAT(allowed_in(add_to_network_list("", "allow", {rule})), ElementsAre(rule));
}

TEST(OtherToml, KeepsTheListedKeysAlone) {
    const auto kept = keep_toml_keys(
        "[registries.a]\nindex = 'here'\ntoken = 'made-up'\n[[index]]\nurl = 'there'\n"
        "password = 'made-up'\n",
        "registries.*.index index.url");
    EXPECT_THAT(kept, AllOf(HasSubstr("here\""), HasSubstr("there"), Not(HasSubstr("made-up"))));
    EXPECT_EQ(keep_toml_keys("token = 'made-up", "*"), "");
}

const std::string npmrc =
    "; _authToken=made-up-0\nregistry = https://me:made-up-1@npm.example/\n@corp:registry=https://corp.example/npm/\n"
    "ignore-scripts\n_auth=made-up-2\nhttps-proxy=http://me:made-up-3@proxy.example\n\n"
    "//corp.example/npm/:_authToken=\"made-up-4\"\n//old.example:8443/:username=me\n"
    "//old.example:8443/:_password=bWFkZS11cC01\n";

TEST(NpmSettings, HarmlessLinesHoldNoCredential) {
    for (const auto& text : {npmrc, as_on_windows(npmrc)}) {
        EXPECT_EQ(Npmrc(UserFile{text}).harmless_lines(),
                  "registry=https://npm.example/\n@corp:registry=https://corp.example/npm/\nignore-scripts=true\n");
    }
}

TEST(NpmSettings, TokensAreFoundWithTheirRegistries) {
    const Npmrc settings(UserFile{as_on_windows(npmrc)});
    Strings found;
    for (const auto& token : settings.tokens()) {
        found.push_back(cat(token.registry.text(), ' ', token.value, ' ', settings.line_for(token, "shown")));
    }
    EXPECT_THAT(found, ElementsAre("corp.example:443 made-up-4 //corp.example/npm/:_authToken=shown\n",
                                   "old.example:8443 made-up-5 //old.example:8443/:username=me\n"
                                   "//old.example:8443/:_password=c2hvd24=\n"));
}

TEST(NpmSettings, AVariableIsFilledInAndCannotAddALine) {
    ::setenv("DEVS_UNIT_VALUE", "warn\n_auth=made-up", 1);
    const Npmrc settings(UserFile{"loglevel=${DEVS_UNIT_VALUE}\n//a.example/:_authToken=${DEVS_UNIT_UNSET?}\n"});
    ::unsetenv("DEVS_UNIT_VALUE");
    EXPECT_EQ(settings.harmless_lines(), "loglevel=warn\n");
    EXPECT_TRUE(settings.tokens().empty());
}

// As the sandbox gets the user's own file: listed keys alone.
std::string carried(std::string_view text) {
    return filter_git_config(text, [](const std::string& name) { return matches_any("user.name url.*", name); });
}

// As the sandbox sees a repository's own file.
std::string shown_in_repository(std::string_view text) {
    const ScratchFolder scratch;
    const auto project = fs::canonical(scratch / "");
    replace_file(project / ".git/HEAD", "");
    replace_file(project / ".git/config", text);
    View view;
    view.put_named(project, {Mount::Kind::writable, project});
    add_repository(view, project / ".git", false);
    const auto mount = view.mounts().find(project / ".git/config");
    return mount == view.mounts().end() ? std::string(text) : mount->second.content;
}

TEST(GitConfig, KeepsListedKeysWithoutCredentials) {
    const std::string text =
        "[User]\n\tName = A\n\tpassword = made-up \\\n name = made-up\n[github] token = made-up\n"
        "[url \"https://made-up@example.com/\"]\n\tinsteadOf = ex:\n";
    for (const auto& variant : {text, as_on_windows(text)}) {
        EXPECT_THAT(carried(variant), AllOf(HasSubstr("Name = A"), HasSubstr("[url \"https://example.com/\"]"),
                                            HasSubstr("insteadOf = ex:"), Not(HasSubstr("made-up"))));
    }
}

TEST(GitConfig, ARepositoryKeepsItsRemotesAndLosesItsCredentials) {
    EXPECT_THAT(shown_in_repository("[remote \"origin\"]\n\turl = https://me:made-up@example.com/r\n"
                                    "[http \"https://example.com/\"]\n\textraHeader = Authorization: made-up\n"
                                    "[credential]\n\thelper = \"!echo password=made-up\"\n"),
                AllOf(HasSubstr("url = https://example.com/r"), Not(HasSubstr("made-up"))));
}

TEST(GitConfig, ACredentialInACommentStaysOutside) {
    for (const char* text : {"[http]\n# token = made-up\n", "[http]\n; token = made-up\n"}) {
        EXPECT_THAT(carried(text), Not(HasSubstr("made-up")));
        EXPECT_THAT(shown_in_repository(text), Not(HasSubstr("made-up")));
    }
}

TEST(GitConfig, ProxyPasswordWithoutASchemeStaysOutside) {
    EXPECT_THAT(shown_in_repository("[http]\n\tproxy = me:made-up@proxy.example:80\n"), Not(HasSubstr("made-up")));
}

TEST(GitConfig, TheLastValueWinsAndIncludesFollowTheirCondition) {
    const auto* text =
        "[core]\nexcludesFile = first\n[CORE]\nexcludesfile = \"a # b\" ; why\n[include]\npath = always # why\n"
        "[includeIf \"gitdir:/src/\"]\npath = here\n[includeIf \"gitdir:/other/\"]\npath = elsewhere\n";
    EXPECT_EQ(git_config_value(text, "core.excludesfile"), "a # b");
    EXPECT_EQ(git_config_includes(text, "/settings/config", "/src/app"), (Paths{"/settings/always", "/settings/here"}));
}

TEST(Environment, PassesHarmlessNamesAndWhatWasAskedFor) {
    const Variables host{{"LC_ALL", "C"},
                         {"PIP_INDEX_URL", "https://me:made-up@pypi.example/"},
                         {"APP_A", "1"},
                         {"API_TOKEN", "made-up"},
                         {"PWD", "/project"}};
    auto chosen = harmless_variables(host, true);
    pass_variables(host, {"APP_*", "SET=a=b", "UNSET"}, chosen);
    EXPECT_EQ(chosen,
              (Variables{{"LC_ALL", "C"}, {"PIP_INDEX_URL", "https://pypi.example/"}, {"APP_A", "1"}, {"SET", "a=b"}}));
    EXPECT_THAT(withheld_variables(host, chosen), ElementsAre("API_TOKEN"));
}

}  // namespace
}  // namespace devs
