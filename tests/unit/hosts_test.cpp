// Names, addresses, and the rules that people write about them.

#include "support/json.hpp"
#include "unit/unit.hpp"

namespace devs {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string spelled(std::string_view text, Effect effect = Effect::allow) {
    Strings texts;
    for (const auto& rule : Rule::parse_list(text, effect)) texts.push_back(rule.text());
    return join(texts, " | ");
}

TEST(HostNames, AreNormalisedOnce) {
    EXPECT_EQ(name_of("API.Example.COM.").text(), "api.example.com");
    EXPECT_EQ(name_of("_sip._tcp.r3---sn.example").text(), "_sip._tcp.r3---sn.example");
    EXPECT_EQ(HostName::parse_typed("BÜCHER。example").value().text(), "xn--bcher-kva.example");
}

TEST(HostNames, HoldNothingThatAnotherReaderCouldCutDifferently) {
    for (const auto& text : Strings{"", ".", "a..example", ".example", "example..", "a b.example", "ok@no.example",
                                    "ok\0.example"s, "a/b.example", "*.example", "bücher.example", "a%2eexample"}) {
        EXPECT_FALSE(HostName::parse(text)) << printable(text);
    }
    EXPECT_FALSE(HostName::parse_typed("bücher.example\0.no"sv));
    EXPECT_FALSE(HostName::parse_typed("\xff.example"));
}

TEST(HostNames, KeepToTheLengthsOfDns) {
    const std::string label(63, 'a');
    const auto longest = cat(label, '.', label, '.', label, '.', label.substr(2));
    EXPECT_TRUE(HostName::parse(longest + '.'));
    EXPECT_FALSE(HostName::parse(longest + 'a'));
    EXPECT_FALSE(HostName::parse(label + "a.example"));
}

TEST(Hosts, OddSpellingsOfAnAddressAreNeitherNameNorAddress) {
    for (const char* text : {"2130706433", "0x7f000001", "0X7F.1", "127.1", "0177.0.0.1", "127.0.0.1.", "1.2.3.256",
                             "[127.0.0.1]", "[no.example]", "fe80::1%eth0", "[::1"}) {
        EXPECT_FALSE(parse_host(text)) << text;
    }
    EXPECT_FALSE(parse_host("127.0.0.1\0x"sv));
    EXPECT_EQ(parse_host("[::FFFF:203.0.113.7]"), parse_host("203.0.113.7"));
}

TEST(Targets, TakeTheirPortOrTheDefault) {
    EXPECT_EQ(target_at("Example.com:8443").text(), "example.com:8443");
    EXPECT_EQ(target_at("example.com:").text(), "example.com:443");
    EXPECT_EQ(target_at("[2001:DB8::7]:22").text(), "[2001:db8::7]:22");
    EXPECT_EQ(target_at("2001:db8::7:22").text(), "[2001:db8::7:22]:443");
    for (const char* text : {"a.example:0", "a.example:65536", "a.example:+80", "a.example:80:80", ":80", "a:b@c:80"}) {
        EXPECT_FALSE(parse_target(text, 443)) << text;
    }
    EXPECT_FALSE(parse_target("example.com", 0));
}

TEST(Addresses, HaveTheReachOfWhereTheyLead) {
    const std::vector<std::pair<Reach, std::string_view>> cases{
        {Reach::internet,
         "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.0.2.1 198.18.0.1 "
         "203.0.113.7 223.255.255.255 2001:db8::7 64:ff9b::203.0.113.7 2002:cb00:7107::"},
        {Reach::internal,
         "10.0.0.0 10.255.255.255 100.64.0.1 172.16.0.0 172.31.255.255 192.168.1.1 fc00::1 fdff::1 fec0::1 "
         "::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:101::"},
        {Reach::local,
         "0.0.0.0 0.1.2.3 127.0.0.1 127.255.255.254 169.254.0.1 169.254.169.254 100.100.100.200 168.63.129.16 "
         "224.0.0.1 255.255.255.255 :: ::1 fe80::1 febf::1 ff02::1 fd00:ec2::254 ::ffff:127.0.0.1 ::127.0.0.1 "
         "::ffff:0:127.0.0.1 64:ff9b::169.254.169.254 64:ff9b:1::127.0.0.1 2002:7f00:1:: 2001::80ff:fffe"},
    };
    for (const auto& [reach, addresses] : cases) {
        for (const auto text : split(addresses, " ")) EXPECT_EQ(reach_of(address_of(text)), reach) << text;
    }
}

TEST(Urls, LoseTheirCredentialsAndNothingElse) {
    for (const auto& [text, clean] : Pairs{
             {"https://me:p@ss@example.com/a@b", "https://example.com/a@b"},
             {"https://token@a.example,http://me:pw@b.example", "https://a.example,http://b.example"},
             {"git+ssh://git@example.com/r", "git+ssh://git@example.com/r"},
             {"ssh://git:pw@example.com/r", "ssh://example.com/r"},
             {"https://example.com me@example.com", "https://example.com me@example.com"},
         }) {
        EXPECT_EQ(without_credentials(text), clean);
    }
}

TEST(Rules, MeanWhatThePersonMeant) {
    for (const auto& [typed, normal] : Pairs{
             {" \tEXAMPLE.com. \r\n", "example.com"},
             {"*.Example.com:22", "*.example.com:22"},
             {"example.com:*", "example.com:*"},
             {"example.com/", "example.com"},
             {"HTTPS://me:pw@Example.com/docs/page?x=1#top", "example.com:443"},
             {"http://example.com:8080/", "example.com:8080"},
             {"git+ssh://git@example.com/r.git", "example.com:22"},
             {"bücher.example", "xn--bcher-kva.example"},
             {"10.1.2.3/8:5432", "10.0.0.0/8:5432"},
             {"2001:DB8::7", "[2001:db8::7]"},
             {"[2001:db8::/32]:443", "[2001:db8::]/32:443"},
             {"get, head example.com/packages/*", "GET,HEAD example.com/packages/*"},
             {"POST example.com", "POST example.com/*"},
             {"* example.com/admin/*", "example.com/admin/*"},
             {"* example.com/", "* example.com/"},
             {"https://example.com/a/*", "example.com:443/a/*"},
             {"a.example, B.example:22,,10.0.0.0/8,", "a.example | b.example:22 | 10.0.0.0/8"},
             {"a.example/x,y", "a.example/x,y"},
             {"a.example/*,b.example", "a.example/* | b.example"},
         }) {
        EXPECT_EQ(spelled(typed), normal);
        for (const auto each : split(normal, "|")) EXPECT_EQ(spelled(each), each);
    }
}

TEST(Rules, APathIsNeverSpelledLikeARange) {
    for (const char* typed : {"GET https://203.0.113.7/8", "* 10.0.0.0/8"}) {
        const auto rule = Rule::parse(typed, Effect::deny);
        const auto again = Rule::parse(rule.text(), Effect::deny);
        EXPECT_EQ(std::pair(again.bits, again.path), std::pair(rule.bits, rule.path)) << rule.text();
    }
}

TEST(Rules, APastedUrlInADenyCoversEveryPort) {
    EXPECT_EQ(spelled("https://example.com/", Effect::deny), "example.com");
}

TEST(Rules, BadOnesNameTheRemedy) {
    for (const auto& [typed, remedy] : Pairs{
             {"", "expected a host"},
             {",", "expected a host"},
             {"*", "learn"},
             {"a*.example.com", "expected a host"},
             {"*.203.0.113.7", "expected a host"},
             {"0x7f.1", "expected a host"},
             {"example.com:65536", "1 to 65535"},
             {"10.0.0.0/33", "at most 32 bits"},
             {"gopher://example.com", "HOST:PORT"},
             {"PSOT example.com", "did you mean \"post\""},
             {"a.example b.example", "commas"},
             {"GET example.com/a?b=c", "query"},
             {"example.com/" + std::string(5000, 'a'), "at most 4096"},
         }) {
        EXPECT_THAT(error_of([text = typed] { spelled(text); }), HasSubstr(remedy)) << typed;
    }
}

TEST(Rules, AnErrorShowsNoPasswordAndNoControlCharacter) {
    EXPECT_THAT(error_of([] { spelled("https://me:hunter2@exa\x1bmple.com"); }),
                AllOf(HasSubstr("bad rule"), Not(HasSubstr("hunter2")), Not(HasSubstr("\x1b"))));
}

// The WebContainer shim is held to the same file.
TEST(SharedVectors, HoldForEveryEntry) {
    const auto fields = test::parse_json(read_file(DEVS_VECTORS "/hosts.json"));
    const auto list = [&](const std::string& key) {
        Strings items;
        while (fields.contains(cat(key, items.size()))) items.push_back(fields.at(cat(key, items.size())));
        return items;
    };
    std::size_t at = 0;
    for (; fields.contains(cat(at, ".host")); ++at) {
        const auto policy = policy_of(list(cat(at, ".allow.")), list(cat(at, ".deny.")));
        const auto& text = fields.at(cat(at, ".host"));
        const auto host = parse_host(text);
        const bool allowed = host && std::holds_alternative<Allowed>(policy.decide({*host, 443}));
        EXPECT_EQ(allowed, fields.at(cat(at, ".allowed")) == "true") << "entry " << at << ": " << printable(text);
    }
    EXPECT_GT(at, 100U);
}

std::string respell(Dice& dice, std::string text) {
    static const Strings extras{".", ".", "..", " ", "\t",  "\0"s, "@",  ":",  "/",  "\\", "#",          "?",
                                "[", "]", "*",  "%", "%2e", "。",  "\r", "\n", ":0", "-",  "ok.example", "\xc2\xad"};
    for (char& letter : text) {
        if (dice.below(3) == 0) letter = to_upper({&letter, 1})[0];
    }
    for (auto edits = dice.below(3); edits > 0; --edits) {
        const std::array places{std::size_t{0}, text.size(), dice.below(text.size())};
        text.insert(places.at(dice.below(3)), dice.pick(extras));
    }
    return text;
}

TEST(Properties, NoSpellingOfANameThatIsNotListedIsAllowed) {
    const auto policy = policy_of({"ok.example", "*.cdn.example"});
    Dice dice;
    int understood = 0;
    for (int round = 0; round < 20'000; ++round) {
        const auto text = respell(dice, dice.pick({"no.example", "notok.example", "ok.example.no", "xcdn.exampl"}));
        const auto target = parse_target(text, 443);
        if (!target) continue;
        ++understood;
        ASSERT_EQ(outcome(policy.decide(*target)), "not_allowed") << printable(text);
        ASSERT_EQ(outcome(policy.decide_lookup(*target->name())), "not_allowed") << printable(text);
    }
    EXPECT_GT(understood, 5000);
}

// The judge is a server that takes any spelling it can make sense of for the denied name.
TEST(Properties, NoSpellingOfADeniedNameIsAllowed) {
    const auto policy = policy_of({"*.example:*"}, {"no.example"});
    Dice dice;
    int denied = 0;
    for (int round = 0; round < 20'000; ++round) {
        const auto text = respell(dice, "no.example");
        const auto target = parse_target(text, 443);
        if (!target) continue;
        const auto decoded = to_lower(percent_decode(text));
        const auto pieces = split(decoded, " \t\r\n@:/\\#?[]\0"sv);
        const bool means_it = std::ranges::any_of(
            pieces, [](auto piece) { return split(piece, ".") == std::vector{"no"sv, "example"sv}; });
        ASSERT_EQ(outcome(policy.decide(*target)) == "denied", means_it) << printable(text);
        denied += means_it ? 1 : 0;
    }
    EXPECT_GT(denied, 5000);
}

}  // namespace
}  // namespace devs
