// Each client downloads through an inspected host with no setting for the session's CA. Package
// managers get no option either: their preset follows the mirror in the user's own configuration.

#include "clients/clients.hpp"

namespace devs::test {
namespace {

class TrustsTheSessionCa : public Clients {
protected:
    void expect_download(const Strings& command, const Strings& run_options = {}) {
        EXPECT_THAT(run_sandboxed(command, run_options), Exits(0));
        EXPECT_GT(inspected_requests(), 0);
    }

    void expect_npm_install(const Strings& command) {
        const auto registry = publish_npm_package("tiny");
        write(home / ".npmrc", "registry=" + registry + "\n");
        write(home / ".yarnrc", "registry " + in_quotes(registry) + "\n");
        write(home / ".yarnrc.yml", "enableTelemetry: false\nnpmRegistryServer: " + in_quotes(registry) + "\n");
        write(".yarnrc.yml", "nodeLinker: node-modules\n");
        write("package.json", R"({"name": "app", "dependencies": {"tiny": "1.0.0"}})");
        expect_download(command);
        EXPECT_THAT(outside("node -e 'require(\"tiny\")'"), Prints("tiny is installed\n"));
    }

    void expect_python_install(const Strings& command) {
        write("wheel/tiny.py", "print('tiny is installed')\n");
        write("wheel/tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n");
        write("wheel/tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
        write("wheel/tiny-1.0.dist-info/RECORD", "");
        const std::string wheel = "tiny-1.0-py3-none-any.whl";
        write(web_files / "simple/tiny/index.html", cat("<!DOCTYPE html><a href=", wheel, '>', wheel, "</a>"));
        must(cat("python3 -m zipfile -c ", web_files / "simple/tiny" / wheel, " wheel/*"));
        expect_download(command + Strings{"--target", "site", "tiny"});
        EXPECT_THAT(outside("PYTHONPATH=site python3 -c 'import tiny'"), Prints("tiny is installed\n"));
    }

    const std::string mirror = "https://registry.example.com/files";
    const std::string page = "https://" + ok + "/hello";
    const Strings downloads = allow("GET " + ok + "/*");
};

TEST_F(TrustsTheSessionCa, Curl) {
    expect_download({"curl", "--fail", page}, downloads);
}

TEST_F(TrustsTheSessionCa, Git) {
    make_git_repository();
    start_origin();
    expect_download({"git", "clone", "https://" + own + "/team/tool.git"},
                    allow("GET " + own + "/*", "POST " + own + "/*/git-upload-pack"));
    EXPECT_EQ(read("tool/README"), "tool\n");
}

TEST_F(TrustsTheSessionCa, Node) {
    expect_download({"node", "-e", "fetch(process.argv[1])", page}, downloads);
}

TEST_F(TrustsTheSessionCa, Npm) {
    expect_npm_install({"npm", "install"});
}

TEST_F(TrustsTheSessionCa, NpmWithACafileOfItsOwn) {
    write(home / ".npmrc", cat("registry=", publish_npm_package("tiny"), "\ncafile=", network_folder / "ca.pem\n"));
    expect_download({"npm", "view", "tiny"});
}

TEST_F(TrustsTheSessionCa, Pnpm) {
    expect_npm_install({"pnpm", "install"});
}

TEST_F(TrustsTheSessionCa, Yarn1) {
    env["PATH"] = cat(tools / "npm/node_modules/.bin:", env["PATH"]);
    ASSERT_THAT(must("yarn --version"), StartsWith("1."));
    expect_npm_install({"yarn", "install"});
}

TEST_F(TrustsTheSessionCa, Yarn4) {
    ASSERT_THAT(must("yarn --version"), StartsWith("4."));
    expect_npm_install({"yarn", "install"});
}

TEST_F(TrustsTheSessionCa, PythonRequests) {
    expect_download({"/usr/bin/python3", "-c", "import requests, sys; requests.get(sys.argv[1])", page}, downloads);
}

TEST_F(TrustsTheSessionCa, PythonWithStrictChecks) {
    expect_download({"/usr/bin/python3", "-c", R"(
import ssl, sys, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
urllib.request.urlopen(sys.argv[1], context=context)
)",
                     page},
                    downloads);
}

TEST_F(TrustsTheSessionCa, Pip) {
    write(home / ".config/pip/pip.conf", "[global]\nindex-url = " + mirror + "/simple\n");
    expect_python_install({"python3", "-m", "pip", "install"});
}

TEST_F(TrustsTheSessionCa, Uv) {
    write(home / ".config/uv/uv.toml", "[[index]]\nurl = \"" + mirror + "/simple\"\ndefault = true\n");
    expect_python_install({"uv", "pip", "install", "--python", "/usr/bin/python3"});
}

TEST_F(TrustsTheSessionCa, Cargo) {
    const std::string manifest = "[package]\nversion = \"1.0.0\"\nedition = \"2021\"\n";
    write(scratch / "tiny-1.0.0/Cargo.toml", manifest + "name = \"tiny\"\n");
    write(scratch / "tiny-1.0.0/src/lib.rs", "");
    write(web_files / "config.json", R"({"dl": ")" + mirror + R"(/{crate}.crate"})");
    const auto digest = must(cat("tar -cz -C ", scratch, " tiny-1.0.0 | tee ", web_files, "/tiny.crate | sha256sum"));
    write(web_files / "ti/ny/tiny", R"({"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}, "cksum": ")" +
                                        digest.substr(0, 64) + "\"}\n");
    write(home / ".cargo/config.toml",
          "[source.crates-io]\nreplace-with = \"mirror\"\n[source.mirror]\nregistry = \"sparse+" + mirror + "/\"\n");
    write("Cargo.toml", manifest + "name = \"app\"\n[dependencies]\ntiny = \"1\"\n");
    write("src/lib.rs", "");
    expect_download({"cargo", "fetch"});
    EXPECT_THAT(read("Cargo.lock"), HasSubstr(digest.substr(0, 64)));
}

TEST_F(TrustsTheSessionCa, Go) {
    const std::string module = "module example.com/tiny\n";
    const auto versions = web_files / "example.com/tiny/@v";
    write(versions / "v1.0.0.mod", module);
    write(versions / "v1.0.0.info", R"({"Version": "v1.0.0"})");
    write("go.mod", module);
    must(cat("python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], \"w\").write(*sys.argv[2:])' ",
             versions / "v1.0.0.zip", " go.mod example.com/tiny@v1.0.0/go.mod"));
    write(home / ".config/go/env", "GOSUMDB=off\nGOPROXY=" + mirror + "\n");
    write("go.mod", "module app\nrequire example.com/tiny v1.0.0\n");
    expect_download({"go", "mod", "download", "example.com/tiny"});
    EXPECT_THAT(read("go.sum"), HasSubstr("example.com/tiny v1.0.0 h1:"));
}

TEST_F(TrustsTheSessionCa, Java) {
    write("Get.java", R"(class Get {
    public static void main(String[] arguments) throws Exception {
        java.net.URI.create(arguments[0]).toURL().openStream().transferTo(System.out);
    }
})");
    expect_download({"java", "Get.java", page}, downloads);
}

}  // namespace
}  // namespace devs::test
