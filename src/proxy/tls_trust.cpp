#include "proxy/tls_trust.hpp"

#include <set>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/openssl.hpp"

namespace devs {

Strings certificates_in(std::string_view pem) {
    constexpr std::string_view begin = "-----BEGIN CERTIFICATE-----";
    Strings certificates;
    for (auto at = pem.find(begin); at != std::string_view::npos; at = pem.find(begin)) {
        pem.remove_prefix(at + begin.size());
        if (auto der = from_base64(pem.substr(0, pem.find('-')))) certificates.push_back(*std::move(der));
    }
    return certificates;
}

// OpenSSL takes 40 ms to parse a system's bundle, so the roots wait unparsed until a chain names one.
struct TlsTrust::State {
    Strings bundles;
    Paths hashed_folders;
    std::set<std::string> unparsed;
    Owned<SSL_CTX, SSL_CTX_free> context;

    void start() {
        context.reset(SSL_CTX_new(TLS_client_method()));
        if (!context) fail("cannot start TLS");
        for (const auto& bundle : std::exchange(bundles, {})) {
            for (auto& certificate : certificates_in(bundle)) unparsed.insert(std::move(certificate));
        }
        for (const auto& folder : hashed_folders) SSL_CTX_load_verify_dir(context.get(), folder.c_str());
        constexpr std::string_view http1 = "\x08http/1.1";
        SSL_CTX_set_alpn_protos(context.get(), reinterpret_cast<const unsigned char*>(http1.data()), http1.size());
        SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
        SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
        // As curl does: a CA file may hold a company's intermediate without its root.
        X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
        const auto verify = [](X509_STORE_CTX* chain, void* self) {
            auto* sent = X509_STORE_CTX_get0_untrusted(chain);
            for (int at = 0; at < sk_X509_num(sent); ++at) {
                static_cast<State*>(self)->admit_issuers(sk_X509_value(sent, at));
            }
            return X509_verify_cert(chain);
        };
        SSL_CTX_set_cert_verify_callback(context.get(), verify, this);
    }

    // RFC 5280 has a CA encode its name the same way in its own certificate and in those it issues.
    void admit_issuers(X509* certificate) {
        const unsigned char* name = nullptr;
        std::size_t size = 0;
        if (X509_NAME_get0_der(X509_get_issuer_name(certificate), &name, &size) != 1) return;
        std::erase_if(unparsed, [&](const std::string& der) {
            if (::memmem(der.data(), der.size(), name, size) == nullptr) return false;
            const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
            const Owned<X509, X509_free> root(d2i_X509(nullptr, &bytes, std::ssize(der)));
            if (root) X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), root.get());
            return true;
        });
    }
};

TlsTrust::TlsTrust(Strings bundles, Paths hashed_folders)
    : state_(std::make_unique<State>(std::move(bundles), std::move(hashed_folders))) {}

TlsTrust::~TlsTrust() = default;

std::unique_ptr<TlsSession> TlsTrust::connect(const Host& host) {
    if (!state_->context) state_->start();
    auto* ssl = SSL_new(state_->context.get());
    auto session = std::make_unique<TlsSession>(ssl);
    const auto name = host_text(host);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    const bool named = std::holds_alternative<Address>(host)
                           ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name.c_str()) == 1
                           : SSL_set1_host(ssl, name.c_str()) == 1 && SSL_set_tlsext_host_name(ssl, name.c_str()) == 1;
    if (!named) fail("cannot name ", name, " in TLS");
    SSL_set_connect_state(ssl);
    return session;
}

}  // namespace devs
