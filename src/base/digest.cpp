#include "base/digest.hpp"

#include <sha1.h>
#include <sha2.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/openssl.hpp"

namespace devs {
namespace {

unsigned char* raw(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* raw(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

// From libmd, since every run needs a digest and few need OpenSSL.
std::string sha256_hex(std::string_view bytes) {
    std::string text(SHA256_DIGEST_STRING_LENGTH - 1, '\0');
    SHA256Data(raw(bytes), bytes.size(), text.data());
    return text;
}

std::string sha1(std::string_view bytes) {
    std::string digest(SHA1_DIGEST_LENGTH, '\0');
    SHA1_CTX state;
    SHA1Init(&state);
    SHA1Update(&state, raw(bytes), bytes.size());
    SHA1Final(raw(digest), &state);
    return digest;
}

std::string to_base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
    text.resize(EVP_EncodeBlock(raw(text), raw(bytes), static_cast<int>(bytes.size())));
    return text;
}

std::optional<std::string> from_base64(std::string_view text) {
    const Owned<EVP_ENCODE_CTX, EVP_ENCODE_CTX_free> decoder(EVP_ENCODE_CTX_new());
    std::string bytes(text.size() + 3, '\0');
    int size = 0;
    int rest = 0;
    EVP_DecodeInit(decoder.get());
    if (EVP_DecodeUpdate(decoder.get(), raw(bytes), &size, raw(text), static_cast<int>(text.size())) < 0 ||
        EVP_DecodeFinal(decoder.get(), raw(bytes) + size, &rest) < 0) {
        return std::nullopt;
    }
    bytes.resize(size + rest);
    return bytes;
}

std::string random_bytes(std::size_t count) {
    constexpr std::size_t most = 256;  // What one call gives.
    std::string bytes(count, '\0');
    for (std::size_t at = 0; at < count; at += most) {
        check(::getentropy(&bytes[at], std::min(most, count - at)), "get random bytes");
    }
    return bytes;
}

std::string random_uuid() {
    auto bytes = random_bytes(16);
    bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);
    bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
    auto text = to_hex(bytes);
    for (const auto at : {8, 13, 18, 23}) text.insert(at, 1, '-');
    return text;
}

}  // namespace devs
