// Whose TLS is terminated, with which certificate, and how the real server's is checked.

#include "network/network.hpp"

namespace devs::test {
namespace {

using Inspection = Network;
using InspectionAs = NetworkOfEitherUser;
FOR_BOTH_USERS(InspectionAs);

const Strings inspected = allow("GET " + own + "/*");
const std::string show_own = "curl -sS -i https://" + own;

std::string show_certificates(const std::string& host) {
    return cat("openssl s_client -showcerts -connect ", host, ":443 </dev/null 2>/dev/null");
}

TEST_P(InspectionAs, OnlyHostsThatARequestRuleNamesAreTerminated) {
    const auto rules = allow("GET " + ok + "/*", "example.org");
    const auto real = HasSubstr(read(network_folder / "site.pem"));
    EXPECT_THAT(inside(rules, show_certificates("example.org")), Out(real));
    EXPECT_THAT(inside(rules, show_certificates(ok)), Out(AllOf(Not(real), HasSubstr("Verification: OK"))));
    EXPECT_THAT(inside(rules, cat(fetch, "https://example.org/echo https://", ok, "/echo | grep GET")),
                Prints("GET /echo HTTP/2.0\nGET /echo HTTP/1.1\n"));
}

TEST_F(Inspection, RunWithoutRequestRulesAddsNoCa) {
    const std::string count = "grep -c BEGIN ${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}";
    const auto usual = must(count);
    EXPECT_THAT(inside(allow(ok), count), Prints(usual));
    EXPECT_GT(std::stoi(inside(inspected, count).out), std::stoi(usual));
}

TEST_F(Inspection, CaIsNewEachSessionLimitedToItsNamesAndWithoutAKeyOnDisk) {
    const std::string show_ca =
        "openssl crl2pkcs7 -nocrl -certfile $NODE_EXTRA_CA_CERTS | openssl pkcs7 -print_certs -text -noout";
    const auto first = inside(inspected, show_ca);
    EXPECT_THAT(first, Prints(AllOf(HasSubstr("Name Constraints"), HasSubstr("DNS:" + own))));
    EXPECT_NE(inside(inspected, show_ca).out, first.out);

    const std::string find_keys = "grep -rls 'PRIVATE KEY' ~ /run/user $(dirname $NODE_EXTRA_CA_CERTS); echo searched";
    auto session = start_inside(inspected, find_keys + "; cat");
    EXPECT_EQ(session.read_line(), "searched");
    EXPECT_THAT(outside("grep -rls 'PRIVATE KEY' ~ /run/user"), Out(""));
}

TEST_F(Inspection, WildcardRuleCoversEachNameBelowIt) {
    EXPECT_THAT(
        inside(allow("GET *.example.org/hello"), fetch + "https://a.example.org/hello https://b.example.org/hello"),
        Prints("hello\nhello\n"));
}

TEST_F(Inspection, HostMustBeTheOneThatWasDialled) {
    const auto talk = cat("talk.py ", ok, ":443 --tls ", ok);
    const Options requests{.input = request("GET /hello", ok, {}, false) + request("GET /hello", "example.org")};
    EXPECT_EQ(statuses(inside(allow("GET " + ok + "/*", "example.org"), talk, requests)), "200 403");
    EXPECT_THAT(http_log(), Not(HasSubstr("example.org")));
    EXPECT_EQ(statuses(outside(talk, requests)), "200 200");
}

TEST_F(Inspection, PythonWithStrictChecksAcceptsTheCertificate) {
    write("strict.py", R"(
import ssl, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen("https://ok.example.com/hello", context=context).status)
)");
    EXPECT_THAT(inside(allow("GET " + ok + "/*"), "python3 strict.py"), Prints("200\n"));
}

class BadUpstream : public Network {
protected:
    void expect_bad_gateway(const Path& certificate, const testing::Matcher<const std::string&>& reason) {
        start_origin(certificate);
        EXPECT_THAT(inside(inspected, show_own), AllOf(Out(AllOf(StartsWith("HTTP/1.1 502"), reason)), Err(reason)));
        EXPECT_THAT(origin_log(), Not(HasSubstr("GET")));
        EXPECT_EQ(audit_log().count("egress_failed", {{"host", own}}), 1);
        EXPECT_THAT(outside(show_own + " --insecure"), Prints(StartsWith("HTTP/1.1 200")));
    }
};

TEST_F(BadUpstream, CertificateFromAnUnknownCaIsA502ThatSaysWhy) {
    expect_bad_gateway(issue_certificate(own, make_company_ca()), HasSubstr("issuer"));
}

TEST_F(BadUpstream, CertificateForAnotherNameIsA502ThatSaysWhy) {
    expect_bad_gateway(issue_certificate(no), HasSubstr("mismatch"));
}

TEST_F(BadUpstream, ExpiredCertificateIsA502ThatSaysWhy) {
    const auto stem = issue_certificate(own);
    must(cat("openssl x509 -x509toreq -copy_extensions copy -in server.pem -key server.key -out request; ",
             "openssl x509 -req -copy_extensions copy -in request -days 0 -out server.pem -CA ",
             network_folder / "ca.pem", " -CAkey ", network_folder / "ca.key"),
         {.cwd = scratch, .user = User::root});
    ASSERT_TRUE(eventually([&] { return contains(outside(cat("openssl verify ", stem, ".pem")).err, "expired"); }));
    expect_bad_gateway(stem, HasSubstr("expired"));
}

// A mirror on a private address, whose CA is named by a variable and kept in the hidden home folder.
class CompanyMirror : public Network {
protected:
    CompanyMirror() {
        move_to_new_workstation("default");
        must("on-internet ip address add 10.0.0.20/32 dev second", {.user = User::root});
        set_dns_records("mirror.example.net. A 10.0.0.20");
        const auto ca = make_company_ca();
        start_origin(issue_certificate("mirror.example.net", ca), "10.0.0.20");
        ca_file = write(home / "company/ca.pem", read(cat(ca, ".pem")));
    }

    void expect_works_only_with(const std::string& variable, const std::string& client) {
        for (const auto& rules : {allow("mirror.example.net"), allow("GET mirror.example.net/*")}) {
            EXPECT_THAT(inside(rules, client, {.env = {{variable, ca_file}}}), Prints(StartsWith("200"))) << rules[1];
            EXPECT_THAT(inside(rules, client), Out(Not(StartsWith("200")))) << rules[1];
        }
    }

    Path ca_file;
};

TEST_F(CompanyMirror, CaInSslCertFileWorksPassedThroughOrInspected) {
    expect_works_only_with("SSL_CERT_FILE", status_from + "https://mirror.example.net");
}

TEST_F(CompanyMirror, CaInNodeExtraCaCertsWorksPassedThroughOrInspected) {
    expect_works_only_with("NODE_EXTRA_CA_CERTS", R"sh(node -e '
        https.get("https://mirror.example.net", reply => console.log(reply.resume().statusCode))')sh");
}

}  // namespace
}  // namespace devs::test
