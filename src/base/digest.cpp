#include "base/digest.hpp"

// The EVP digests first load OpenSSL's providers, which would add a millisecond to every start.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace devs {
namespace {

unsigned char* raw(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* raw(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

std::string sha256_hex(std::string_view bytes) {
    SHA256_CTX state;
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256_Init(&state);
    SHA256_Update(&state, bytes.data(), bytes.size());
    SHA256_Final(raw(digest), &state);
    return to_hex(digest);
}

std::string sha1(std::string_view bytes) {
    std::string digest(SHA_DIGEST_LENGTH, '\0');
    SHA_CTX state;
    SHA1_Init(&state);
    SHA1_Update(&state, bytes.data(), bytes.size());
    SHA1_Final(raw(digest), &state);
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
