// Binary formats: DNS messages, the first bytes of a connection, and Java's keystore.

#include <openssl/ssl.h>

#include "base/digest.hpp"
#include "dns/address_book.hpp"
#include "proxy/http_head.hpp"
#include "proxy/opening.hpp"
#include "session/java_keystore.hpp"
#include "unit/dns_packets.hpp"

namespace devs {
namespace {

using namespace packets;
using Kind = Opening::Kind;

const std::string asked = query(name("ok.example"));

std::optional<Answer> answer_in(std::string_view packet, RecordType type = RecordType::a) {
    return Answer::parse(packet, name_of("ok.example"), type);
}

TEST(DnsQueries, AreReadAsSentAndWhatFollowsTheQuestionIsDropped) {
    const auto packet = query(name("oK.Example"), RecordType::aaaa);
    const auto parsed = Query::parse(packet + "smuggled").value();
    EXPECT_EQ(parsed.problem, ReplyCode::ok);
    EXPECT_EQ(parsed.spelling, "oK.Example");
    EXPECT_EQ(parsed.type, RecordType::aaaa);
    EXPECT_EQ(parsed.head, packet);
}

TEST(DnsQueries, ALabelCannotPoseAsTwo) {
    for (const auto& label : Strings{"a.ok", "ok\0"s, "ok\\"}) {
        EXPECT_FALSE(HostName::parse(Query::parse(query(counted(label, 1) + name("example"))).value().spelling));
    }
}

TEST(DnsQueries, MalformedOnesGetAnErrorAndRepliesGetNothing) {
    EXPECT_FALSE(Query::parse(asked.substr(0, 11)));
    EXPECT_FALSE(Query::parse(reply(asked, {})));
    for (const auto& packet : {asked.substr(0, asked.size() - 1), query(asked_name), query("\x40" + name("a")),
                               query(name(join(Strings(200, "a"), "."))), std::string(asked).replace(5, 1, "\2")}) {
        EXPECT_EQ(Query::parse(packet).value().problem, ReplyCode::format_error) << to_hex(packet);
    }
    EXPECT_EQ(Query::parse(query(name("a"), RecordType::a, 0x2800)).value().problem, ReplyCode::unsupported);
}

TEST(DnsReplies, EchoTheQuestionAndCarryTheRecords) {
    const auto packet = query(name("oK.Example"));
    EXPECT_EQ(build_reply(*Query::parse(packet), ReplyCode::ok, {std::string(address_of("203.0.113.7").bytes())}, 9),
              reply(packet, {address_record(asked_name, "203.0.113.7", 9)}));
    EXPECT_EQ(build_reply(*Query::parse(packet), ReplyCode::no_such_name), reply(packet, {}, ReplyCode::no_such_name));
}

TEST(DnsReplies, ThatDoNotFitAreMarkedAsTruncated) {
    const Strings records(40, "abcd");
    const auto whole = build_reply(*Query::parse(asked), ReplyCode::ok, records, 9, 65535);
    EXPECT_EQ(answer_in(whole).value().records, records);
    EXPECT_EQ(build_reply(*Query::parse(asked), ReplyCode::ok, records, 9, whole.size()), whole);
    EXPECT_EQ(build_reply(*Query::parse(asked), ReplyCode::ok, records, 9, whole.size() - 1),
              reply(asked, {}).replace(2, 1, "\x83"));
}

TEST(DnsAnswers, FollowTheChainAndIgnoreOtherOwners) {
    const auto packet = reply(asked, {address_record(name("other.example"), "203.0.113.66", 1),
                                      address_record(name("EDGE.example"), "203.0.113.7"),
                                      record(name("mid.example"), RecordType::cname, 20, name("edge.example")),
                                      record(asked_name, RecordType::cname, 90, name("Mid.example"))});
    const auto answer = answer_in(packet).value();
    EXPECT_THAT(addresses_in(answer), ElementsAre("203.0.113.7"));
    EXPECT_EQ(answer.aliases, (std::vector{name_of("mid.example"), name_of("edge.example")}));
    EXPECT_EQ(answer.ttl, 20U);
}

TEST(DnsAnswers, NamesInsideRecordsLoseTheirPointers) {
    const auto packet = reply(asked, {record(asked_name, RecordType::srv, 9, cat("PPWWNN", "\2db", asked_name))});
    EXPECT_THAT(answer_in(packet, RecordType::srv).value().records, ElementsAre("PPWWNN" + name("db.ok.example")));
}

TEST(DnsAnswers, ANegativeOneLivesAsLongAsItsZoneSays) {
    const auto answer = answer_in(reply(asked, {}, ReplyCode::no_such_name, {soa_record(90, 7)})).value();
    EXPECT_FALSE(answer.exists);
    EXPECT_EQ(answer.ttl, 7U);
    EXPECT_EQ(answer_in(reply(asked, {address_record(asked_name, "203.0.113.7", 0x80000000)})).value().ttl, 0U);
}

TEST(DnsAnswers, MalformedOnesAreNoAnswer) {
    const auto good = reply(asked, {address_record(asked_name, "203.0.113.7")});
    ASSERT_TRUE(answer_in(good));
    for (std::size_t size = 0; size < good.size(); ++size) EXPECT_FALSE(answer_in(good.substr(0, size))) << size;
    const auto points_at_itself = number(0xc000U | asked.size(), 2);
    for (const auto& bad :
         {record(asked_name, RecordType::a, 9, "abcde"), record(asked_name, RecordType::a, 9, ""),
          record(asked_name, RecordType::cname, 9, asked_name),
          record(asked_name, RecordType::cname, 9, name("a b.example")),
          address_record(points_at_itself, "203.0.113.7"), address_record("\xff\xff", "203.0.113.7")}) {
        EXPECT_FALSE(answer_in(reply(asked, {bad}))) << to_hex(bad);
    }
    EXPECT_FALSE(answer_in(reply(asked, {}, ReplyCode::server_failure)));
}

TEST(AddressBooks, ListTheLatestNameFirstAndStayBounded) {
    AddressBook book;
    const auto address = address_of("203.0.113.7");
    for (const char* each : {"a.example", "b.example", "a.example"}) book.remember(address, name_of(each));
    EXPECT_EQ(book.names_of(address), (std::vector{name_of("a.example"), name_of("b.example")}));
    for (int at = 0; at < 1000; ++at) book.remember(address, name_of(cat(at, ".example")));
    EXPECT_LT(book.names_of(address).size(), 100U);
    EXPECT_EQ(book.synthetic_for(name_of("a.example")), book.synthetic_for(name_of("a.example")));
    EXPECT_NE(book.synthetic_for(name_of("a.example")), book.synthetic_for(name_of("b.example")));
}

std::string openssl_hello(const char* server_name, std::string_view protocols) {
    const Owned<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
    const Owned<SSL, SSL_free> client(SSL_new(context.get()));
    auto* sent = BIO_new(BIO_s_mem());
    SSL_set_bio(client.get(), BIO_new(BIO_s_mem()), sent);
    SSL_set_tlsext_host_name(client.get(), server_name);
    SSL_set_alpn_protos(client.get(), reinterpret_cast<const unsigned char*>(protocols.data()), protocols.size());
    SSL_connect(client.get());
    char* bytes = nullptr;
    const auto size = BIO_get_mem_data(sent, &bytes);
    return {bytes, static_cast<std::size_t>(size)};
}

std::string extension(unsigned type, std::string_view data) {
    return number(type, 2) + counted(data, 2);
}

std::string names_extension(const Strings& names) {
    std::string list;
    for (const auto& each : names) list += '\0' + counted(each, 2);
    return extension(0, counted(list, 2));
}

std::string hello_with(std::string_view extensions) {
    return '\1' + counted(cat("\3\3", std::string(32, 'r'), counted("", 1), counted("\x13\x01", 2), counted("\0"sv, 1),
                              counted(extensions, 2)),
                          3);
}

std::string in_records(const Strings& pieces) {
    std::string bytes;
    for (const auto& piece : pieces) bytes += "\x16\3\1" + counted(piece, 2);
    return bytes;
}

TEST(TlsHellos, FromARealClientGiveTheirNameAndProtocols) {
    const auto both = read_opening(openssl_hello("ok.example", "\2h2\10http/1.1"));
    EXPECT_EQ(both.kind, Kind::tls);
    EXPECT_EQ(both.server_name, "ok.example");
    EXPECT_FALSE(both.http2_only);
    const auto unnamed = read_opening(openssl_hello(nullptr, "\2h2"));
    EXPECT_EQ(unnamed.kind, Kind::tls);
    EXPECT_FALSE(unnamed.server_name);
    EXPECT_TRUE(unnamed.http2_only);
}

TEST(TlsHellos, PassWithGreaseAndEncryptedHelloExtensions) {
    const auto hello = hello_with(extension(0x0a0a, "") + extension(0xfe0d, names_extension({"no.example"})) +
                                  names_extension({"ok.example"}));
    EXPECT_EQ(read_opening(in_records({hello})).server_name, "ok.example");
}

TEST(TlsHellos, ThatAServerCouldReadAnotherWayAreMalformed) {
    const auto ok = names_extension({"ok.example"});
    const auto hello = hello_with(ok);
    ASSERT_EQ(read_opening(in_records({hello})).kind, Kind::tls);
    for (const auto& bytes : {
             in_records({hello_with(names_extension({"ok.example", "no.example"}))}),
             in_records({hello_with(ok + names_extension({"no.example"}))}),
             in_records({hello_with(ok + "\1")}),
             in_records({hello_with(ok.substr(0, ok.size() - 1))}),
             in_records({'\2' + hello.substr(1)}),
             in_records({hello.substr(0, 9)}) + "\x17\3\3" + counted(hello.substr(9), 2),
             in_records(Strings(20'000, "")),
         }) {
        EXPECT_EQ(read_opening(bytes).kind, Kind::malformed_tls) << to_hex(bytes.substr(0, 120));
    }
}

TEST(Openings, AreHttpWheneverSomeServerWouldThinkSo) {
    for (const char* text :
         {"GET / HTTP/1.1\r\n", "\r\n\r\nGET / HTTP/1.1\r\n", "get\t/  http/1.0\n", "X / HTTP/9\n"}) {
        EXPECT_EQ(read_opening(text).kind, Kind::http) << text;
    }
    for (const auto& text : Strings{"SSH-2.0-x y\r\n", "\0\0\0\10"s, "PING\r\n", "\x16\1", "PRI * HTTP/2.0\r\n"}) {
        EXPECT_EQ(read_opening(text).kind, Kind::other) << printable(text);
    }
    for (const char* text : {"", "\x16", "\r\n", "GET / HTTP/1.1"}) {
        EXPECT_TRUE(read_opening(text).needs_more()) << text;
    }
    EXPECT_FALSE(read_opening("GET /" + std::string(max_request_head, 'a')).needs_more());
}

std::string verdict_on(const Strings& packets) {
    std::string received;
    Opening opening;
    for (auto next = packets.begin(); next != packets.end() && opening.needs_more(); ++next) {
        opening = read_opening(received += *next);
    }
    return cat(static_cast<int>(opening.kind), opening.http2_only ? " h2 " : " ", opening.server_name.value_or("-"));
}

TEST(Properties, AHelloGivesTheSameNameHoweverItIsCutIntoRecords) {
    const auto hello = hello_with(extension(21, std::string(200, '\0')) + names_extension({"ok.example"}));
    Dice dice;
    for (int round = 0; round < 100; ++round) {
        ASSERT_EQ(verdict_on(dice.cut(in_records(dice.cut(hello)))), cat(static_cast<int>(Kind::tls), " ok.example"));
    }
}

TEST(Properties, AnOpeningGetsTheSameVerdictHoweverItIsCutIntoPackets) {
    const Strings openings{in_records({hello_with(names_extension({"ok.example"}))}) + "\x17\3\3",
                           "\r\nGET /a HTTP/1.1\r\nHost: ok.example\r\n\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
                           "SSH-2.0-client\r\n"};
    Dice dice;
    for (int round = 0; round < 5000; ++round) {
        const auto bytes = dice.damage(dice.pick(openings));
        ASSERT_EQ(verdict_on(dice.cut(bytes)), verdict_on({bytes})) << to_hex(bytes);
    }
}

// Reads a JKS file of trusted certificates, checking all that Java would.
Strings certificates_in_jks(std::string_view store) {
    ByteReader reader(store);
    EXPECT_EQ(to_hex(reader.take(8)), "feedfeed00000002");
    Strings certificates;
    std::set<std::string_view> aliases;
    for (auto count = reader.number(4); count > 0 && reader.ok(); --count) {
        EXPECT_EQ(reader.number(4), 2U);
        EXPECT_TRUE(aliases.insert(reader.counted(2)).second) << "Java keeps one certificate for each alias";
        reader.take(8);
        EXPECT_EQ(reader.counted(2), "X.509");
        certificates.emplace_back(reader.counted(4));
    }
    const auto covered = store.substr(0, store.size() - reader.rest().size());
    EXPECT_EQ(reader.rest(), sha1(cat("\0c\0h\0a\0n\0g\0e\0i\0t"sv, "Mighty Aphrodite", covered)));
    return certificates;
}

TEST(JavaKeystore, KeepsTheEntriesOfAJksFile) {
    const auto entry = cat(number(2, 4), counted("company", 2), number(1, 8), counted("X.509", 2), counted("old", 4));
    const auto store = cat(number(0xfeedfeed00000002, 8), number(1, 4), entry, std::string(20, 'd'));
    EXPECT_THAT(certificates_in_jks(extend_keystore(store, {"one", "two"})), ElementsAre("old", "one", "two"));
}

TEST(JavaKeystore, KeepsTheCertificatesOfAPkcs12File) {
    const auto bag = [](const std::string& der) {
        return cat("\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01\xa0\x82",
                   counted("\x04\x82" + counted(der, 2), 2));
    };
    const std::string first(700, 'a');
    const std::string second(900, 'b');
    EXPECT_THAT(certificates_in_jks(extend_keystore(cat("\x30\x82", bag(first), "attributes", bag(second)), {"new"})),
                ElementsAre(first, second, "new"));
}

TEST(JavaKeystore, AnUnreadableFileGivesOneWithOurCertificate) {
    for (const char* store : {"", "\xfe\xed", "not a keystore"}) {
        EXPECT_THAT(certificates_in_jks(extend_keystore(store, {"new"})), ElementsAre("new"));
    }
}

}  // namespace
}  // namespace devs
