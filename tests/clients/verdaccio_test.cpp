// npm with no options against a real registry, to which the user is logged in.

#include "clients/clients.hpp"

namespace devs::test {
namespace {

const std::string registry = "https://" + own + "/";

class Verdaccio : public Clients {
protected:
    Verdaccio() {
        // No uplink and no audit middleware: both would turn to the public registry.
        const auto settings = write(scratch / "verdaccio.yaml", R"(
storage: /srv/storage
listen: https://203.0.113.20:443
https: {key: /run/private-network/site.key, cert: /run/private-network/site.pem}
web: {enable: false}
auth: {htpasswd: {file: /srv/passwords}}
packages:
  "@company/*": {access: $authenticated, publish: $authenticated}
  "**": {access: $all, publish: $authenticated}
)");
        serve(Side::internet, own_address + ":443", {tools / "npm/node_modules/.bin/verdaccio", "--config", settings});
        token = parse_json(must(cat(fetch, R"(-X PUT --json '{"name": "tester", "password": "made-up-password"}' )",
                                    registry, "-/user/org.couchdb.user:tester")))
                    .at("token");
        write(home / ".npmrc", cat("registry=", registry, "\n//", own, "/:_authToken=", token, "\n"));
    }

    void describe_project(const std::string& name, const std::string& more_fields = "") {
        write("package.json", cat(R"({"version": "1.0.0", "name": )", in_quotes(name), more_fields, '}'));
    }

    void publish_project() { must(cat("npm publish --cafile ", network_folder / "ca.pem")); }

    std::string token;
};

TEST_F(Verdaccio, InstallWithItsAuditTriggersNoRefusal) {
    describe_project("tiny");
    publish_project();
    describe_project("app");
    EXPECT_THAT(run_sandboxed({"npm", "install", "tiny"}), AllOf(Exits(0), Err(Not(HasSubstr("refused")))));
    EXPECT_GT(inspected_requests("POST"), 0);
    EXPECT_TRUE(fs::exists(project / "node_modules/tiny/package.json"));
}

TEST_F(Verdaccio, PublishGets403AndASummaryLine) {
    describe_project("worm");
    const auto rule = "PUT " + own + "/worm";
    EXPECT_THAT(run_sandboxed({"npm", "publish"}),
                AllOf(Exits(1), Err(AllOf(HasSubstr("403"), HasSubstr("--allow '" + rule + "'")))));
    EXPECT_FALSE(fs::exists(scratch / "storage/worm"));
    EXPECT_THAT(run_sandboxed({"npm", "publish"}, Strings{"--preset", "npm"} + allow(rule)), Exits(0));
    EXPECT_TRUE(fs::exists(scratch / "storage/worm"));
}

TEST_F(Verdaccio, PrivatePackageInstallsWhileTheTokenStaysOutside) {
    describe_project("@company/tool",
                     R"(, "scripts": {"install": "{ env; cat ~/.npmrc /proc/*/environ; } >seen; true"})");
    publish_project();
    describe_project("app");
    ASSERT_THAT(outside(status_from + registry + "@company%2ftool"), Out("401 "));

    EXPECT_THAT(run_sandboxed({"npm", "install", "@company/tool"}), Exits(0));
    const auto seen = "node_modules/@company/tool/seen";
    EXPECT_THAT(read(seen), AllOf(HasSubstr("registry=" + registry), Not(HasSubstr(token))));
    EXPECT_THAT(outside(cat("grep -rlF -e ", shell_word(token), " ~")), Out(cat(home / ".npmrc\n")));
    must("npm rebuild");
    EXPECT_THAT(read(seen), HasSubstr(token));
}

}  // namespace
}  // namespace devs::test
