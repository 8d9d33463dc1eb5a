// Real compilers, interpreters and package managers, installed in the home folder.
//
// nvm, pyenv and rustup themselves are in neither Debian 12 nor conda-forge. For those three the
// fixture lays out the real tools as the manager does, with a short script for its dispatcher.
#include "support/npm_package.hpp"
#include "support/workstation.hpp"

namespace devs::test {
namespace {

class Toolchains : public WorkstationOfEitherUser {
protected:
    const Path conda = tools_folder() / "toolchains/conda";
    const Path modules = tools_folder() / "toolchains/npm/node_modules";

    Toolchains() {
        write(home / ".npmrc", "registry=https://registry.example.com/\nupdate-notifier=false\naudit=false\n");
    }

    void put_on_path(const Path& folder) { env["PATH"] = cat(folder, ':', env["PATH"]); }

    Outcome sandboxed(const std::string& command, const Options& options = {}) {
        return outside("devs-sandbox run -- " + command, options);
    }

    void install_node() {
        const auto prefix = home / ".nvm/versions/node/v22";
        must(cat("mkdir -p ", prefix, "/bin ", prefix, "/lib; cd ", conda, "; cp -a bin/node bin/npm bin/npx ", prefix,
                 "/bin; cp -a lib/node_modules ", prefix, "/lib; cp -L $(ldd bin/node | grep -o '", conda, "[^ ]*') ",
                 prefix, "/lib"));
        put_on_path(prefix / "bin");
    }

    void install_python(const Path& prefix) {
        must(cat(
            "mkdir -p ", prefix, "/bin ", prefix, "/lib; cd ", conda, "; cp -a bin/python bin/python3 bin/python3.12 ",
            prefix,
            "/bin; cp -a lib/python3.12 lib/libz.so* lib/libssl.so* lib/libcrypto.so* lib/libexpat.so* lib/libffi.so* ",
            prefix, "/lib"));
    }

    void install_pyenv() {
        install_python(home / ".pyenv/versions/3.12");
        write(home / ".pyenv/version", "3.12\n");
        write(home / ".pyenv/libexec/pyenv", "#!/bin/sh\nexec ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/\"$@\"\n",
              0755);
        write(home / ".pyenv/shims/python", "#!/bin/sh\nexec ~/.pyenv/libexec/pyenv python \"$@\"\n", 0755);
        // pyenv's pip shim rewrites the shims after an install, and fails where it cannot.
        write(home / ".pyenv/shims/pip", "#!/bin/sh\npython -m pip \"$@\" && touch ~/.pyenv/shims/.pyenv-shim\n", 0755);
        put_on_path(home / ".pyenv/shims");
    }

    // As `npm install --global` with a prefix in the home folder leaves it.
    void install_global(const std::string& package, const std::string& name) {
        const auto target = fs::read_symlink(modules / ".bin" / name).native().substr(3);
        must(cat("mkdir -p ~/.npm-global/bin; cd ", modules,
                 "; mkdir -p ~/.npm-global/lib/node_modules; cp -a --parents ", package,
                 " ~/.npm-global/lib/node_modules; ln -s ../lib/node_modules/", target, " ~/.npm-global/bin/", name));
        put_on_path(home / ".npm-global/bin");
    }

    // Puts a package whose module is its own name in the registry.
    void publish_to_npm(const std::string& name, const std::string& more_fields = "") {
        const NpmPackage package{name, more_fields};
        write(scratch / name / "package/package.json", package.manifest());
        write(scratch / name / "package/index.js", cat("module.exports = '", name, "';\n"));
        const auto archive = name + "-1.0.0.tgz";
        const auto digest = must(NpmPackage::packing_script(scratch / name, scratch / name / archive));
        write(web_root / archive, read(scratch / name / archive));
        write(web_root / name, package.index("https://registry.example.com/" + archive, digest));
    }

    // Puts a wheel with the command `greet` in the user's index.
    void publish_to_pypi() {
        const Path info = "/srv/wheel/greet-1.0.dist-info";
        write("/srv/wheel/greet.py", "def main():\n    print('greetings')\n");
        write(info / "METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n");
        write(info / "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
        write(info / "RECORD", "");
        write(info / "entry_points.txt", "[console_scripts]\ngreet = greet:main\n");
        must("cd /srv/wheel; python3 -m zipfile -c ../greet-1.0-py3-none-any.whl *");
        write(web_root / "simple/greet/greet-1.0-py3-none-any.whl", read("/srv/greet-1.0-py3-none-any.whl"));
        write(web_root / "simple/greet/index.html",
              "<!doctype html><a href=\"greet-1.0-py3-none-any.whl\">greet-1.0-py3-none-any.whl</a>");
        write(home / ".config/pip/pip.conf",
              "[global]\nindex-url = https://index.example.com/simple\ndisable-pip-version-check = true\n");
        write(home / ".config/uv/uv.toml", "[[index]]\nurl = \"https://index.example.com/simple\"\ndefault = true\n");
        env["SSL_CERT_FILE"] = env["PIP_CERT"] = "/etc/ssl/certs/ca-certificates.crt";
    }
};
FOR_BOTH_USERS(Toolchains);

TEST_P(Toolchains, NodeInNvmsLayoutIsTheSameInsideAndCannotBeChanged) {
    install_node();
    const std::string versions = "node --version; npm --version; command -v npm";
    EXPECT_THAT(inside({}, versions), Prints(AllOf(StartsWith("v22."), must(versions))));
    inside({}, "rm -f $(command -v npm); touch ~/.nvm/versions/node/v22/lib/planted");
    EXPECT_THAT(outside("command -v npm; ls ~/.nvm/versions/node/v22/lib"),
                Prints(AllOf(HasSubstr(".nvm"), Not(HasSubstr("planted")))));
}

TEST_P(Toolchains, PythonInPyenvsLayoutInstallsIntoAVenvAndLeavesTheHostsAlone) {
    install_pyenv();
    publish_to_pypi();
    EXPECT_THAT(sandboxed("python --version"), Prints(StartsWith("Python 3.12")));
    ASSERT_THAT(sandboxed("python -m venv .venv"), Exits(0));
    EXPECT_THAT(sandboxed(".venv/bin/python -m pip install greet"), AllOf(Exits(0), Err(Not(HasSubstr("refused")))));
    EXPECT_THAT(outside(".venv/bin/greet"), Prints("greetings\n"));

    EXPECT_THAT(sandboxed("pip install greet"), Exits(0));
    EXPECT_EQ(must("find ~/.pyenv -name 'greet*' -o -name .pyenv-shim"), "");
}

TEST_P(Toolchains, CargoInRustupsLayoutBuildsWithoutItsCredentials) {
    must("mkdir -p ~/.rustup/toolchains/stable/bin; cp -L /usr/bin/cargo ~/.rustup/toolchains/stable/bin");
    write(home / ".rustup/settings.toml", "default_toolchain = \"stable\"\n");
    write(home / ".cargo/bin/rustup",
          "#!/bin/sh\nexec ~/.rustup/toolchains/$(cut -d'\"' -f2 ~/.rustup/settings.toml)/bin/${0##*/} \"$@\"\n", 0755);
    write(home / ".cargo/credentials.toml", "[registry]\ntoken = \"secret\"\n");
    must("ln -s rustup ~/.cargo/bin/cargo");
    put_on_path(home / ".cargo/bin");
    write("Cargo.toml", "[package]\nname = \"sample\"\nversion = \"0.1.0\"\n");
    write("src/main.rs", "fn main() { println!(\"{}\", env!(\"CARGO\")); }\n");
    EXPECT_THAT(sandboxed("cargo run"), Prints(cat(home, "/.rustup/toolchains/stable/bin/cargo\n")));
    EXPECT_THAT(inside({}, "cat ~/.cargo/credentials.toml"), Out(""));
}

TEST_P(Toolchains, CommandFromPipxRuns) {
    publish_to_pypi();
    // Without this folder pipx would ask the index for a newer pip.
    must("python3 -m venv ~/.local/pipx/shared; pipx install greet");
    put_on_path(home / ".local/bin");
    EXPECT_THAT(sandboxed("greet"), Prints("greetings\n"));
}

TEST_P(Toolchains, UvUsesAVenvMadeOutsideOnItsOwnPython) {
    const auto python = home / ".local/share/uv/python/cpython-3.12.0-linux-x86_64-gnu";
    install_python(python);
    publish_to_pypi();
    must(cat("install -D ", conda, "/bin/uv ~/.local/bin/uv"));
    put_on_path(home / ".local/bin");
    write("pyproject.toml",
          "[project]\nname = \"sample\"\nversion = \"0\"\nrequires-python = \">=3.12\"\ndependencies = [\"greet\"]\n");
    must(cat("uv venv --python ", python, "/bin/python; touch .venv/made-outside"));
    EXPECT_THAT(sandboxed("uv run greet"), Prints("greetings\n"));
    EXPECT_THAT(sandboxed("uv run python -c 'import sys; print(sys.base_prefix)'"), Prints(cat(python, "\n")));
    EXPECT_TRUE(fs::exists(project / ".venv/made-outside"));
    EXPECT_THAT(outside("uv run greet"), Prints("greetings\n"));
}

TEST_P(Toolchains, NpmTestInASubPackageFindsHoistedModules) {
    publish_to_npm("one");
    write("package.json", R"({"workspaces": ["packages/*"]})");
    write("packages/a/package.json",
          R"json({"name": "a", "dependencies": {"one": "1"}, "scripts": {"test": "node -p \"require('one')\""}})json");
    ASSERT_THAT(sandboxed("npm install"), Exits(0));
    EXPECT_THAT(sandboxed("npm test --silent", {.cwd = "packages/a"}), Prints("one\n"));
    must("git init -q");
    EXPECT_THAT(sandboxed("npm test --silent", {.cwd = "packages/a"}), Prints("one\n"));
}

TEST_P(Toolchains, PnpmInstallInsideThenAddOutside) {
    install_global("pnpm", "pnpm");
    publish_to_npm("one");
    publish_to_npm("two");
    write("package.json", R"({"dependencies": {"one": "1"}})");
    ASSERT_THAT(sandboxed("pnpm install"), AllOf(Exits(0), Err(Not(HasSubstr("refused")))));
    EXPECT_THAT(names_in(project), testing::UnorderedElementsAre("node_modules", "package.json", "pnpm-lock.yaml"));
    EXPECT_THAT(outside("pnpm add two"), Exits(0));
    EXPECT_THAT(sandboxed("pnpm install"), Exits(0));
    EXPECT_THAT(sandboxed("node -p \"require('one') + require('two')\""), Prints("onetwo\n"));
}

TEST_P(Toolchains, Yarn4InstallInsideThenNodeOutside) {
    install_global("@yarnpkg/cli-dist", "yarn");
    publish_to_npm("one");
    write(home / ".yarnrc.yml", "npmRegistryServer: \"https://registry.example.com\"\nenableTelemetry: false\n");
    write("package.json", R"({"dependencies": {"one": "1"}})");
    ASSERT_THAT(sandboxed("yarn install"), AllOf(Exits(0), Err(Not(HasSubstr("refused")))));
    EXPECT_THAT(outside("yarn node -p \"require('one')\""), Prints("one\n"));
}

TEST_P(Toolchains, YarnsOwnDefaultRegistryIsAllowed) {
    install_global("@yarnpkg/cli-dist", "yarn");
    write("package.json", "{}");
    const std::string host(split(must("yarn config get npmRegistryServer"), "/\n")[1]);
    set_dns_records(host + ". A 203.0.113.10");
    must("touch yarn.lock; yarn install");
    sandboxed("yarn exec getent hosts " + host);
    EXPECT_GT(audit_log().count("dns_allowed", {{"host", host}}), 0);
}

TEST_P(Toolchains, IgnoreScriptsStillApplies) {
    publish_to_npm("scripted", R"(, "scripts": {"postinstall": "touch ../../ran"})");
    write("package.json", R"({"dependencies": {"scripted": "1"}, "scripts": {"postinstall": "touch ran"}})");
    must("echo ignore-scripts=true >>~/.npmrc");
    EXPECT_THAT(sandboxed("npm install"), Exits(0));
    EXPECT_FALSE(fs::exists(project / "ran"));
    must("sed -i /ignore-scripts/d ~/.npmrc; rm -r node_modules");
    EXPECT_THAT(sandboxed("npm install"), Exits(0));
    EXPECT_TRUE(fs::exists(project / "ran"));
}

TEST_P(Toolchains, HuskyInstallsNoHooksAndTheSummarySaysSo) {
    must(cat("git init -q; cp -a ", modules, "/husky husky"));
    write("package.json", R"({"devDependencies": {"husky": "file:husky"}, "scripts": {"prepare": "husky"}})");
    EXPECT_THAT(sandboxed("npm install"), AllOf(Exits(0), Err(HasSubstr("hooks"))));
    EXPECT_THAT(outside("git config core.hooksPath"), Exits(1));
    EXPECT_THAT(outside("npm install >&2 && git config core.hooksPath"), Prints(HasSubstr(".husky")));
}

}  // namespace
}  // namespace devs::test
