#include "session/java_keystore.hpp"

#include "base/bytes.hpp"
#include "base/digest.hpp"

namespace devs {
namespace {

constexpr std::string_view jks_start("\xfe\xed\xfe\xed\0\0\0\2", 8);
constexpr std::size_t digest_size = 20;

// Since Java 18 the file is PKCS #12 with no password, so each certificate stands in the clear: after
// its type (x509Certificate), in an explicit tag and an octet string, both with two-byte lengths.
Strings certificates_in_pkcs12(std::string_view bytes) {
    constexpr std::string_view type = "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01\xa0\x82";
    Strings certificates;
    for (auto at = bytes.find(type); at != std::string_view::npos; at = bytes.find(type)) {
        ByteReader reader(bytes.substr(at + type.size()));
        reader.take(2);
        if (reader.number(2) == 0x0482) certificates.emplace_back(reader.counted(2));
        bytes = reader.rest();
    }
    return certificates;
}

}  // namespace

std::string extend_keystore(std::string_view keystore, const Strings& certificates) {
    const bool is_jks = keystore.starts_with(jks_start) && keystore.size() >= jks_start.size() + 4 + digest_size;
    auto added = is_jks ? Strings() : certificates_in_pkcs12(keystore);
    added.insert(added.end(), certificates.begin(), certificates.end());
    ByteReader old(is_jks ? keystore.substr(jks_start.size(), keystore.size() - jks_start.size() - digest_size) : "");

    // The format's checksum starts with the usual password, in UTF-16, and a fixed phrase.
    std::string out;
    out.reserve(keystore.size() + 4096);
    for (const char letter : std::string_view("changeit")) put_number(out, letter, 2);
    const auto salt_size = out.append("Mighty Aphrodite").size();
    out += jks_start;
    put_number(out, old.number(4) + added.size(), 4);
    out += old.rest();
    for (std::size_t at = 0; at < added.size(); ++at) {
        put_number(out, 2, 4);  // A trusted certificate.
        put_counted(out, cat("devs-sandbox-", at), 2);
        put_number(out, 0, 8);  // Its date.
        put_counted(out, "X.509", 2);
        put_counted(out, added[at], 4);
    }
    out += sha1(out);
    out.erase(0, salt_size);
    return out;
}

}  // namespace devs
