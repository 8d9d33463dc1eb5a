// Placeholders on the way out, and real values on the way back.

#include "proxy/secrets.hpp"

#include "base/digest.hpp"
#include "unit/unit.hpp"

namespace devs {
namespace {

std::string redacted(const std::vector<Disguise>& disguises, const Strings& packets) {
    Redactor redactor(disguises);
    std::string out;
    for (const auto& packet : packets) redactor.content(packet, out);
    redactor.finish(out);
    return out;
}

class OneSecret : public testing::Test {
protected:
    std::string sent_to(std::string_view host, std::string_view header, bool verified_tls = true) {
        return secrets.reveal(header, target_at(host), verified_tls, misdirected);
    }

    Secret secret{"TOKEN", "made-up-token", rules_of({"ok.example"})};
    Secrets secrets{{secret}};
    Strings misdirected;
};

TEST_F(OneSecret, HasARandomPlaceholderOfItsOwnLength) {
    EXPECT_THAT(secret.placeholder, testing::MatchesRegex("[A-Za-z0-9]{13}"));
    EXPECT_NE(secret.placeholder, Secret("TOKEN", secret.value, {}).placeholder);
}

TEST_F(OneSecret, IsRevealedToItsHostOverVerifiedTlsAlone) {
    const auto header = "Bearer " + secret.placeholder;
    EXPECT_EQ(sent_to("ok.example", header), "Bearer made-up-token");
    EXPECT_TRUE(misdirected.empty());
    EXPECT_EQ(sent_to("ok.example", header, false), header);
    for (const char* host : {"no.example", "a.ok.example", "ok.example:8443"}) EXPECT_EQ(sent_to(host, header), header);
    EXPECT_EQ(misdirected, Strings(4, "TOKEN"));
}

TEST_F(OneSecret, IsSwappedInsideBasicAuthenticationBothWays) {
    const auto shown = "basic " + to_base64("me:" + secret.placeholder);
    const auto real = "basic " + to_base64("me:made-up-token");
    EXPECT_EQ(sent_to("no.example", shown), shown);
    EXPECT_THAT(misdirected, ElementsAre("TOKEN"));
    EXPECT_EQ(sent_to("ok.example", shown), real);
    EXPECT_EQ(secrets.redactor().whole(real + " made-up-token"), cat(shown, ' ', secret.placeholder));
    EXPECT_EQ(sent_to("ok.example", "Basic !!!"), "Basic !!!");
}

TEST_F(OneSecret, NoEncodingGoesOutThatCouldNotBeSwappedBack) {
    std::string sent;
    std::string shown;
    for (int user = 0; user < 200; ++user) {
        const auto header = "Basic " + to_base64(cat(user, ':', secret.placeholder));
        shown += header + '\n';
        sent += sent_to("ok.example", header) + '\n';
    }
    EXPECT_NE(sent, shown);
    EXPECT_EQ(secrets.redactor().whole(sent), shown);
}

TEST(SecretValues, ThatNoHeaderCanCarryAreRefusedWithoutBeingShown) {
    for (const auto& value : Strings{"q7", "q7-long\r\nHost: no.example", "q7" + std::string(20'000, 'a')}) {
        EXPECT_THAT(error_of([&] { Secret("TOKEN", value, {}); }), AllOf(HasSubstr("TOKEN"), Not(HasSubstr("q7"))));
    }
}

TEST(Redaction, HoldsBackOnlyWhatCouldStartAValue) {
    Redactor redactor({Disguise{"secret", "XXXXXX"}});
    std::string out;
    redactor.content("data: 1\n\n", out);
    EXPECT_EQ(out, "data: 1\n\n");
    redactor.content("a sec", out);
    EXPECT_EQ(out, "data: 1\n\na ");
    redactor.content("ond sec", out);
    redactor.finish(out);
    EXPECT_EQ(out, "data: 1\n\na second sec");
}

TEST(Redaction, FindsAValueAcrossFramingAndKeepsTheFramingInPlace) {
    Redactor redactor({Disguise{"secret", "ABCDEF"}});
    std::string out;
    redactor.content("a se", out);
    redactor.framing("<1>", out);
    redactor.content("cr", out);
    redactor.framing("<2>", out);
    redactor.framing("<secret>", out);
    redactor.content("et!", out);
    EXPECT_EQ(out, "a AB<1>CD<2><ABCDEF>EF!");
}

TEST(Redaction, EndlessFramingInsideAValueIsAnError) {
    Redactor redactor({Disguise{"secret", "XXXXXX"}});
    std::string out;
    redactor.content("sec", out);
    const auto flood = [&] {
        for (int frame = 0; frame < 1000; ++frame) redactor.framing(std::string(4096, '-'), out);
    };
    EXPECT_THAT(error_of(flood), HasSubstr("framing"));
}

TEST(Redaction, ValueInsideAnotherLeaksNothingWhereverTheStreamIsCut) {
    const std::vector<Disguise> disguises{{"abcdef-123456", "LLLLLLLLLLLLL"}, {"abcdef", "SSSSSS"}};
    const std::string text = "abcdef-123456 abcdef-1 abcdef";
    for (std::size_t at = 0; at <= text.size(); ++at) {
        EXPECT_EQ(redacted(disguises, {text.substr(0, at), text.substr(at)}), "LLLLLLLLLLLLL SSSSSS-1 SSSSSS") << at;
    }
}

// The first value starts the way it ends, which is where a matcher that holds too little back goes wrong.
TEST(Properties, AStreamGetsTheSameRedactionHoweverItIsCutIntoPackets) {
    const std::vector<Disguise> disguises{{"abaabab", "1234567"}, {"secret", "UVWXYZ"}};
    Dice dice;
    for (int round = 0; round < 3000; ++round) {
        const auto text = dice.words_of({"a", "ab", "aba", "abaabab", "sec", "ret", "secret", " "}, 20);
        const auto expected = replace_all(replace_all(text, "abaabab", "1234567"), "secret", "UVWXYZ");
        ASSERT_EQ(redacted(disguises, dice.cut(text)), expected) << text;
    }
}

}  // namespace
}  // namespace devs
