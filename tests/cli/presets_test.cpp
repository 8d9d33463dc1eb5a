// The presets that ship: what each opens, which command chooses it, and how it follows the user's mirrors.
#include "cli/explaining.hpp"

namespace devs::test {
namespace {

class Presets : public Explaining {
protected:
    // Stands in for a tool where only its name matters.
    void add_program(const std::string& name, const std::string& script) {
        write(home / "bin" / name, cat("#!/bin/sh\n", script, '\n'), 0755);
        env["PATH"] = cat(home, "/bin:", env["PATH"]);
    }

    void expect_download_only(const std::string& preset, const Strings& urls) {
        for (const auto& url : urls) {
            expect_verdicts({"--preset", preset}, {"GET " + url}, {"PUT " + url, "POST " + url});
        }
    }
};

TEST_F(Presets, EveryOneIsInstalledListedAndRuns) {
    const auto listed = devs({"policy", "presets"});
    int count = 0;
    for (const Path file : names_in(source_folder / "src/presets")) {
        if (file.extension() != ".toml") continue;
        ++count;
        EXPECT_THAT(listed, Prints(HasSubstr(file.stem())));
        EXPECT_THAT(inside({"--preset", file.stem()}, "echo ran"), Prints("ran\n")) << file;
    }
    EXPECT_GE(count, 12);
}

TEST_F(Presets, HostsThatTakeUploadsAreDownloadOnly) {
    expect_download_only("pypi", {"https://pypi.org/legacy/"});
    expect_download_only("cargo", {"https://crates.io/api/v1/crates/new"});
    expect_download_only("go", {"https://storage.googleapis.com/proxy-golang-org-prod/module.zip"});
    expect_download_only("maven", {"https://plugins.gradle.org/api/v1/publish"});
    expect_download_only("rubygems", {"https://rubygems.org/api/v1/gems", "https://index.rubygems.org/api/v1/gems"});
    expect_download_only("huggingface", {"https://huggingface.co/api/models/a/b/commit/git-upload-pack",
                                         "https://cas-server.xethub.hf.co/v1/shards"});
    expect_download_only("github", {"https://api.github.com/gists", "https://github.com/a/b.git/git-receive-pack",
                                    "https://github.com/a/b/create/main/git-upload-pack"});
}

TEST_F(Presets, PlacesWhereAnyoneCanHostStayClosed) {
    expect_verdicts({"--preset", "pypi,cargo,go,maven,rubygems,huggingface,github,claude,codex"},
                    {"files.pythonhosted.org", "static.crates.io", "proxy.golang.org", "repo.maven.apache.org"},
                    {"GET https://storage.googleapis.com/anyone/x", "anyone.github.io", "anyone.hf.space",
                     "anyone.s3.amazonaws.com", "upload.pypi.org", "uploads.github.com"});
}

TEST_F(Presets, GithubFetchesAndGithubWritePushes) {
    const Strings fetch = {"POST https://github.com/a/b.git/git-upload-pack",
                           "POST https://github.com/a/b.git/info/lfs/objects/batch"};
    const Strings push = {"POST https://github.com/a/b.git/git-receive-pack",
                          "PUT https://github-cloud.s3.amazonaws.com/x", "github.com:22"};
    expect_verdicts({"--preset", "github"}, fetch, push);
    expect_verdicts({"--preset", "github-write"}, fetch + push, {});
    expect_verdicts({"--preset", "github", "--preset", "github-write"}, fetch + push, {});
}

TEST_F(Presets, PlainRuleLiftsTheMethodLimitAndShowSaysSo) {
    const Strings options = {"--preset", "cargo", "--allow", "crates.io"};
    expect_verdicts(options, {"PUT https://crates.io/api/v1/crates/new"}, {});
    EXPECT_THAT(devs(Strings{"policy", "show"} + options), Prints(HasSubstr("lift")));
    EXPECT_THAT(devs({"policy", "show", "--preset", "cargo"}), Prints(Not(HasSubstr("lift"))));
}

TEST_F(Presets, CommandChoosesOneAndOneLineSaysSo) {
    write(home / ".npmrc", "registry=https://registry.example.com/\n");
    for (const auto& [command, preset] : Fields{{"pnpm", "npm"},
                                                {"pip3.12", "pypi"},
                                                {"python3.12 -m pip", "pypi"},
                                                {"uv", "pypi"},
                                                {"cargo", "cargo"},
                                                {"go", "go"},
                                                {"~/bin/gradlew", "maven"},
                                                {"bundle", "rubygems"},
                                                {"apt-get", "apt"},
                                                {"hf", "huggingface"},
                                                {"claude", "claude"},
                                                {"codex", "codex"}}) {
        add_program(Path(split(command, " ")[0]).filename(), "true");
        const auto outcome = outside("devs-sandbox run -- " + command);
        EXPECT_THAT(outcome, AllOf(Prints(""), Err(AllOf(HasSubstr("preset"), HasSubstr(preset))))) << command;
        EXPECT_EQ(lines(outcome.err).size(), 1) << outcome;
    }
    EXPECT_THAT(outside("devs-sandbox run -- python3.12 -m pytest"), AllOf(Exits(0), Err("")));
}

TEST_F(Presets, NoneIsChosenOnceTheUserNamesARule) {
    env["GOPROXY"] = "http://mirror.example.com";
    add_program("go", "exec curl -sS http://mirror.example.com/hello");
    EXPECT_THAT(devs({"run", "--", "go"}), Prints("hello\n"));
    EXPECT_THAT(devs({"run", "--deny", "ads.example.com", "--", "go"}), Prints("hello\n"));
    EXPECT_THAT(devs({"run", "--allow", "ok.example.com", "--", "go"}), Fails());
    EXPECT_THAT(devs({"run", "--offline", "--", "go"}), Fails());
}

TEST_F(Presets, NpmsDefaultRegistryComesFromTheClient) {
    const std::string registry(trim(must("npm config get registry")));
    expect_download_only("npm", {registry + "left-pad"});
    expect_verdicts({"--preset", "npm"}, {cat("POST ", registry, "-/npm/v1/security/advisories/bulk")}, {});
    const std::string host(split(registry, "/")[1]);
    EXPECT_THAT(read(product.parent_path() / "presets/npm.toml"), Not(HasSubstr(host)));
}

TEST_F(Presets, NpmFollowsTheUsersSettingsAndNeverTheProjects) {
    write(".npmrc", "registry=https://project.example.com/\n");
    write(home / ".npmrc", "registry=https://first.example.com/npm/\n@corp:registry=https://scope.example.com:8443\n");
    expect_verdicts({"--preset", "npm"},
                    {"first.example.com", "scope.example.com:8443",
                     "POST https://first.example.com/npm/-/npm/v1/security/audits/quick"},
                    {"project.example.com", "PUT https://first.example.com/npm/left-pad"});
    write(home / ".npmrc", "registry=https://later.example.com/\n");
    expect_verdicts({"--preset", "npm"}, {"later.example.com"}, {"first.example.com"});
}

TEST_F(Presets, SettingsThatLeadIntoTheProjectDoNotWidenThePolicy) {
    write("npmrc", "registry=https://npm.example.com/\n");
    write("yarnrc", "registry https://yarn.example.com/\n");
    write("pip/pip.conf", "[global]\nindex-url = https://pip.example.com/\n");
    write(home / "other/file", "");
    add_program("yarn", "cat ~/.yarnrc");
    must("ln -s $PWD/npmrc ~/.npmrc; ln -s $PWD/yarnrc ~/.yarnrc; ln -s $PWD/pip ~/.pip");
    for (const char* host : {"npm.example.com", "yarn.example.com", "pip.example.com"}) {
        const Strings question{"policy", "explain", "--preset", "npm,pypi", host, "--", "yarn"};
        EXPECT_THAT(devs(question, {.cwd = home / "other"}), AllOf(Exits(0), Err(""))) << host;
        EXPECT_THAT(devs(question), AllOf(Exits(1), Err(HasSubstr(".npmrc leads into the project")))) << host;
    }
}

TEST_F(Presets, MirrorInAnXmlCommentIsNotFollowed) {
    write(home / ".m2/settings.xml",
          "<!--\n  <url>https://old.example.com/</url>\n-->\n<url>https://new.example.com/</url>\n");
    expect_verdicts({"--preset", "maven"}, {"new.example.com"}, {"old.example.com"});
}

TEST_F(Presets, UsersOwnIsChosenByAGlobWithAStarInFront) {
    write(home / ".config/devs-sandbox/presets/own.toml",
          "preset.commands = ['*-sync']\nnetwork.allow = ['sync.example.com']\n");
    EXPECT_THAT(explain("sync.example.com", {"--", "docs-sync"}), Exits(0));
    EXPECT_THAT(explain("sync.example.com", {"--", "docs"}), Exits(1));
}

TEST_F(Presets, EachFollowsItsClientsFiles) {
    use_copy_of("/etc");
    use_empty("/etc/apt");
    const auto expect_followed = [&](const std::string& preset, const Path& file, const std::string& text) {
        SCOPED_TRACE(file);
        write(home / file,
              replace_all(text, "URL", "https://mirror.example.com/path") + "\n# https://comment.example.com/\n");
        expect_verdicts({"--preset", preset}, {"GET https://mirror.example.com/path/file"},
                        {"PUT https://mirror.example.com/path/file", "comment.example.com"});
        fs::remove(home / file);
    };
    expect_followed("pypi", ".config/pip/pip.conf",
                    "[global]\r\nextra-index-url =\r\n    https://a.example.com\r\n    URL");
    expect_followed("pypi", ".config/uv/uv.toml", "[[index]]\nurl = \"URL\"");
    expect_followed("cargo", ".cargo/config.toml", "[source.company]\nregistry = \"sparse+URL/\"");
    expect_followed("go", ".config/go/env", "GOPROXY=https://a.example.com|URL,direct");
    expect_followed("maven", ".m2/settings.xml",
                    "<settings>\n  <mirror>\n    <url>URL</url>\n  </mirror>\n</settings>");
    expect_followed("rubygems", ".gemrc", ":sources:\n- URL");
    expect_followed("rubygems", ".bundle/config", "BUNDLE_MIRROR__ALL: \"URL\"");
    expect_followed("apt", "/etc/apt/sources.list", "deb [signed-by=/key] URL stable main");
    expect_followed("apt", "/etc/apt/sources.list.d/a.sources", "Types: deb\nURIs: URL\nSuites: stable");
    expect_followed("apt", "/etc/apt/mirrors/a.list", "URL");
}

TEST_F(Presets, AptUpdatesFromItsSourcesWithNoRefusal) {
    become(User::root);
    use_empty("/etc/apt");
    write("/etc/apt/sources.list",
          "deb [trusted=yes] http://archive.example.com/ apt/\n"
          "deb [trusted=yes] http://flat.example.com/apt ./\n");
    write(web_root / "apt/Packages", "Package: sample\nVersion: 1\nArchitecture: all\n");
    EXPECT_THAT(
        outside(
            "mkdir -p lists/partial; devs-sandbox run --fail-on-block -- apt-get update "
            "-o APT::Sandbox::User=root -o Dir::State=$PWD -o Dir::Cache=$PWD >&2 && grep -l sample lists/*Packages"),
        Prints(AllOf(HasSubstr("archive.example.com"), HasSubstr("flat.example.com"))));
}

TEST_F(Presets, MirrorsVariableIsFollowedAndReachesTheClient) {
    for (const auto& [name, preset] : Fields{{"PIP_INDEX_URL", "pypi"},
                                             {"UV_DEFAULT_INDEX", "pypi"},
                                             {"GOPROXY", "go"},
                                             {"HF_ENDPOINT", "huggingface"},
                                             {"RUSTUP_DIST_SERVER", "cargo"},
                                             {"MVNW_REPOURL", "maven"},
                                             {"npm_config_registry", "npm"},
                                             {"YARN_NPM_REGISTRY_SERVER", "npm"},
                                             {"COREPACK_NPM_REGISTRY", "npm"},
                                             {"BUN_CONFIG_REGISTRY", "npm"}}) {
        EXPECT_THAT(inside({"--preset", preset}, cat("curl -sS $", name, "/hello"),
                           {.env = {{name, "http://intranet.example.com"}}}),
                    Prints("hello\n"))
            << name;
    }
}

TEST_F(Presets, AgentKeepsItsOwnHomeAndNeverSeesItsKey) {
    write(home / "other/file", "");
    for (const auto& [preset, key] : Fields{{"claude", "ANTHROPIC_API_KEY"}, {"codex", "OPENAI_API_KEY"}}) {
        const auto script = cat("test ! -e ~/.login && echo ", preset, " >~/.login && printenv ", key);
        EXPECT_THAT(inside({"--preset", preset}, script, {.env = {{key, "hunter2"}}}),
                    Prints(Not(HasSubstr("hunter2"))));
        EXPECT_THAT(inside({"--preset", preset}, "cat ~/.login", {.cwd = "../other"}), Prints(preset + "\n"));
    }
    become(User::root);
    EXPECT_THAT(inside({"--preset", "codex"}, "echo ran"), Prints("ran\n"));
}

}  // namespace
}  // namespace devs::test
