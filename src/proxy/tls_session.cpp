#include "proxy/tls_session.hpp"

#include <array>

#include "base/error.hpp"
#include "base/openssl.hpp"

namespace devs {

TlsSession::TlsSession(SSL* owned) : ssl_(owned) {
    // A memory BIO would copy each byte once more, and keep its largest size for good.
    static BIO_METHOD* const method = [] {
        auto* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "stream");
        BIO_meth_set_read(made, [](BIO* bio, char* into, int size) {
            auto& input = static_cast<TlsSession*>(BIO_get_data(bio))->input_;
            BIO_clear_retry_flags(bio);
            if (input.empty()) {
                BIO_set_retry_read(bio);
                return -1;
            }
            const auto copied = input.copy(into, size);
            input.remove_prefix(copied);
            return static_cast<int>(copied);
        });
        BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
            static_cast<TlsSession*>(BIO_get_data(bio))->output_.append(bytes, size);
            return size;
        });
        BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
        return made;
    }();
    auto* bio = ssl_ == nullptr ? nullptr : BIO_new(method);
    if (bio == nullptr) {
        SSL_free(ssl_);
        fail("cannot start a TLS session");
    }
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl_, bio, bio);
    SSL_set_mode(ssl_, SSL_MODE_RELEASE_BUFFERS);
    SSL_set_options(ssl_, SSL_OP_NO_RENEGOTIATION);
}

TlsSession::~TlsSession() {
    SSL_free(ssl_);
}

void TlsSession::fail_with_reason() const {
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    if (const auto verdict = SSL_get_verify_result(ssl_); verdict != X509_V_OK) {
        fail("the server's certificate is not trusted: ", X509_verify_cert_error_string(verdict));
    }
    fail("TLS failed: ", reason != nullptr ? reason : "protocol error");
}

void TlsSession::decrypt(std::string_view received, std::string& plain) {
    input_ = received;
    plain.reserve(plain.size() + received.size());
    ERR_clear_error();
    while (!peer_closed_) {
        std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
        const int size = SSL_read(ssl_, record.data(), record.size());
        if (size > 0) {
            plain.append(record.data(), size);
            if (input_.empty()) break;
            continue;
        }
        const int problem = SSL_get_error(ssl_, size);
        if (problem == SSL_ERROR_WANT_READ) break;
        if (problem != SSL_ERROR_ZERO_RETURN) fail_with_reason();
        peer_closed_ = true;
    }
    input_ = {};
    // Key updates from a peer that never reads would pile up replies.
    if (output_.size() > (1 << 20)) fail("TLS failed: the peer does not read");
}

void TlsSession::encrypt(std::string_view plain) {
    output_.reserve(output_.size() + plain.size() + plain.size() / 256 + 64);
    if (SSL_write(ssl_, plain.data(), static_cast<int>(plain.size())) <= 0) fail_with_reason();
}

void TlsSession::close() {
    SSL_shutdown(ssl_);
}

bool TlsSession::is_established() const {
    return SSL_is_init_finished(ssl_) == 1;
}

}  // namespace devs
