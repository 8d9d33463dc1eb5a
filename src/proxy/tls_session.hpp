#pragma once

#include <string>
#include <string_view>

struct ssl_st;

namespace devs {

// One side of a TLS connection, from memory to memory: the stream around it does all the I/O.
// Failures throw with OpenSSL's reason.
class TlsSession {
public:
    explicit TlsSession(ssl_st* owned);
    TlsSession(const TlsSession&) = delete;
    ~TlsSession();

    // Takes all of `received`, and appends what it held to `plain`.
    void decrypt(std::string_view received, std::string& plain);
    void encrypt(std::string_view plain);
    void close();

    bool is_established() const;
    bool peer_closed() const { return peer_closed_; }

    // What is now to be sent.
    std::string take_output() { return std::move(output_); }

private:
    [[noreturn]] void fail_with_reason() const;

    ssl_st* ssl_;
    std::string_view input_;
    std::string output_;
    bool peer_closed_ = false;
};

}  // namespace devs
