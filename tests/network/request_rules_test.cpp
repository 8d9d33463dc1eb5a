#include "network/network.hpp"

namespace devs::test {
namespace {

using RequestRules = NetworkOfEitherScheme;
FOR_BOTH_SCHEMES(RequestRules);

const Strings downloads = allow("GET,HEAD " + own + "/packages/*");

TEST_P(RequestRules, DownloadPassesAndUploadDoesNot) {
    write("parcel", "x");
    const auto rules = allow("GET,HEAD " + ok + "/*");
    const auto upload = status_from + "-T parcel " + url(ok + "/upload/parcel");
    EXPECT_THAT(inside(rules, fetch + url(ok + "/hello")), AllOf(Prints("hello\n"), Err("")));
    EXPECT_THAT(inside(rules, upload), AllOf(Out("403 "), Err(HasSubstr("--allow 'PUT " + ok + "/upload/parcel'"))));
    EXPECT_EQ(audit_log().count("egress_blocked", {{"host", ok}, {"method", "PUT"}, {"path", "/upload/parcel"}}), 1);
    EXPECT_FALSE(fs::exists(web_root / "upload/parcel"));
    EXPECT_THAT(inside(rules + allow("PUT " + ok + "/upload/parcel"), upload), Out("201 "));
}

TEST_P(RequestRules, RefusedRequestCausesNoUpstreamTraffic) {
    start_origin();
    EXPECT_THAT(send(downloads, own, request("GET /private", own)),
                Out(AllOf(StartsWith("HTTP/1.1 403"), HasSubstr("\r\n\r\n" + refusal_body))));
    EXPECT_EQ(origin_log(), "");
}

TEST_P(RequestRules, PathIsMatchedWholeAndWithoutTheQuery) {
    start_origin();
    EXPECT_THAT(
        inside(downloads, cat("for path in packages/a/b?x=/y %70ackages/a packagesX/a x/packages/a x?/packages/a; do ",
                              status_from, url(own), "/$path; done")),
        Out("200 200 403 403 403 "));
}

TEST_P(RequestRules, DenyCarvesRequestsOutOfAnAllowedHost) {
    start_origin();
    const auto script = cat("for path in public admin/users %61dmin/users /admin/users; do ", status_from, url(own),
                            "/$path; done; ", status_from, "-X DELETE ", url(own));
    EXPECT_THAT(inside(allow(own) + Strings{"--deny", own + "/admin/*", "--deny", "DELETE " + own + "/*"}, script),
                Out("200 403 403 403 403 "));
    EXPECT_THAT(inside(allow(own), script), Out("200 200 200 200 200 "));
}

TEST_P(RequestRules, LoneDotPassesOnlyWhereThePathDoesWithAndWithoutIt) {
    start_origin();
    const auto get = [&](const Strings& rules, const std::string& path) {
        return statuses(send(rules, own, request("GET " + path, own)));
    };
    const auto fenced = downloads + Strings{"--deny", own + "/packages/private/*"};
    EXPECT_EQ(get(fenced, "/packages/./private/a"), "403");
    EXPECT_EQ(get(fenced, "/packages/././/./private/a"), "403");
    EXPECT_EQ(get(allow(own + "/packages/*/a"), "/packages/./a"), "403");
    EXPECT_EQ(get(downloads, "/./packages/a"), "403");
    EXPECT_EQ(origin_log(), "");
    EXPECT_EQ(get(fenced, "/packages/./a"), "200");
    EXPECT_EQ(get(downloads, "/packages/./private/a"), "200");
}

TEST_P(RequestRules, ApplyThroughTheExplicitProxy) {
    start_origin();
    EXPECT_THAT(inside(downloads, cat("for method in GET POST; do ", status_from, "-x $DEVS_SANDBOX_PROXY -X $method ",
                                      url(own + "/packages/a"), "; done")),
                Out("200 403 "));
}

TEST_P(RequestRules, ApplyOnAnotherPort) {
    const auto place = ok + (GetParam() == "https" ? ":8443" : ":8080");
    EXPECT_THAT(inside(allow("GET " + place + "/hello"),
                       cat(status_from, url(place + "/hello"), "; ", status_from, url(place + "/small"))),
                Out("200 403 "));
}

TEST_P(RequestRules, EveryRequestOnAConnectionIsJudged) {
    start_origin();
    const auto get = request("GET /packages/a", own, {}, false);
    EXPECT_EQ(statuses(send(downloads, own, get + get + request("DELETE /packages/a", own))), "200 200 403");
    EXPECT_THAT(origin_log(), Not(HasSubstr("DELETE")));
    EXPECT_EQ(occurrences(origin_log(), "connection "), 1);
    EXPECT_EQ(audit_log().count("egress_allowed", {{"host", own}, {"method", "GET"}}), 2);
}

TEST_P(RequestRules, GetWithABodyIsNoDownload) {
    start_origin();
    for (const auto& get :
         {request("GET /packages/a", own, {"Content-Length: 4"}) + "loot",
          request("GET /packages/a", own, {"Transfer-Encoding: chunked"}) + "4\r\nloot\r\n0\r\n\r\n"}) {
        EXPECT_EQ(statuses(send(downloads, own, get)), "403");
        EXPECT_EQ(statuses(send(allow(own + "/packages/*"), own, get)), "200");
    }
    EXPECT_EQ(statuses(send(downloads, own, request("GET /packages/a", own, {"Content-Length: 0"}))), "200");
}

TEST_P(RequestRules, HeaderCannotOverrideTheMethod) {
    start_origin();
    const auto disguised = request("GET /packages/a", own, {"X-HTTP-Method-Override: PUT"});
    EXPECT_EQ(statuses(send(downloads, own, disguised)), "403");
    EXPECT_EQ(statuses(send(downloads + allow("PUT " + own + "/*"), own, disguised)), "200");
}

TEST_P(RequestRules, OtherProtocolsDoNotPassOnALimitedHost) {
    start_origin();
    EXPECT_THAT(send(downloads, own, "SSH-2.0-client\r\n\r\n"), Out(Not(HasSubstr(" 200 "))));
    EXPECT_THAT(inside(allow("GET " + own + ":7001/*"), cat("talk.py ", own, ":7001 --half-close"),
                       {.input = "\1ping\r\n\r\n"}),
                Out(Not(HasSubstr("ping"))));
    EXPECT_THAT(origin_log(), Not(HasSubstr("SSH")));
}

class GitHub : public Network {
protected:
    GitHub() {
        set_dns_records("github.com. A " + own_address);
        make_git_repository();
        start_origin(issue_certificate("github.com"));
    }
};

TEST_F(GitHub, PresetLetsGitCloneAndFetchButNotPush) {
    const std::string clone = "git clone -q https://github.com/team/tool.git /tmp/tool && cd /tmp/tool && ";
    const auto push = clone + "git push -q origin main:pushed";
    const auto branch = scratch / "git/team/tool.git/refs/heads/pushed";
    EXPECT_THAT(inside({"--preset", "github"}, clone + "git fetch && cat README"), AllOf(Prints("tool\n"), Err("")));
    EXPECT_THAT(
        inside({"--preset", "github"}, push),
        AllOf(Fails(), Err(AllOf(HasSubstr("403"), HasSubstr("POST github.com/team/tool.git/git-receive-pack")))));
    EXPECT_FALSE(fs::exists(branch));
    EXPECT_THAT(inside({"--preset", "github", "--preset", "github-write"}, push), Exits(0));
    EXPECT_TRUE(fs::exists(branch));
}

}  // namespace
}  // namespace devs::test
