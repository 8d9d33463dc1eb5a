#include "proxy/tls_authority.hpp"

#include <set>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/openssl.hpp"
#include "base/recently_used.hpp"

namespace devs {
namespace {

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;

// OpenSSL refuses a chain once names times constraints pass 2^20, and other clients give up sooner.
constexpr std::size_t max_constraints = 1000;

void require(bool succeeded) {
    if (!succeeded) fail("cannot make the session's certificates");
}

Key new_key() {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);  // Its tidying would only delay our exit.
    Key key(EVP_EC_gen("P-256"));
    require(key != nullptr);
    return key;
}

// Host names and addresses hold no comma, so they stay one value in OpenSSL's list syntax.
std::string constraint_for(const Rule& rule) {
    const auto* address = std::get_if<Address>(&rule.host);
    if (address == nullptr) return "permitted;DNS:" + host_text(rule.host);
    const auto ones = Address::from_bytes(std::string(16, '\xff')).prefix(rule.bits);
    const auto mask = address->is_ipv4() ? Address::from_bytes(ones.bytes().substr(12)) : ones;
    return cat("permitted;IP:", address->text(), '/', mask.text());
}

// Too many names for one certificate are replaced by the domains above them.
std::set<std::string> widened(const std::set<std::string>& constraints) {
    std::set<std::string> wider;
    for (const auto& constraint : constraints) {
        const auto dot = constraint.find('.');
        const bool has_parent = contains(constraint, ";DNS:") && dot != constraint.rfind('.');
        wider.insert(has_parent ? "permitted;DNS:" + constraint.substr(dot + 1) : constraint);
    }
    return wider;
}

// X509_set_pubkey runs an encoder and a decoder, which takes as long as all else about the CA.
bool set_public_point(X509* certificate, EVP_PKEY* key) {
    unsigned char* point = nullptr;
    const auto size = static_cast<int>(EVP_PKEY_get1_encoded_public_key(key, &point));
    return size > 0 && X509_PUBKEY_set0_param(X509_get_X509_PUBKEY(certificate), OBJ_nid2obj(NID_X9_62_id_ecPublicKey),
                                              V_ASN1_OBJECT, OBJ_nid2obj(NID_X9_62_prime256v1), point, size) == 1;
}

class Draft {
public:
    Draft(const std::string& unit, EVP_PKEY* key, X509* issuer) : issuer_(issuer != nullptr ? issuer : made_.get()) {
        constexpr long day = 24L * 3600;
        auto* name = X509_get_subject_name(made_.get());
        const auto serial = parse_number(to_hex(random_bytes(7)), 16);
        const auto* field = issuer != nullptr ? "O" : "CN";
        require(X509_set_version(made_.get(), X509_VERSION_3) == 1 &&
                ASN1_INTEGER_set_uint64(X509_get_serialNumber(made_.get()), *serial + 1) == 1 &&
                X509_gmtime_adj(X509_getm_notBefore(made_.get()), -day) != nullptr &&
                X509_gmtime_adj(X509_getm_notAfter(made_.get()), (issuer != nullptr ? 365 : 3650) * day) != nullptr &&
                X509_NAME_add_entry_by_txt(name, field, MBSTRING_ASC,
                                           reinterpret_cast<const unsigned char*>(unit.c_str()), -1, -1, 0) == 1 &&
                X509_set_issuer_name(made_.get(), X509_get_subject_name(issuer_)) == 1 &&
                (issuer != nullptr ? X509_set_pubkey(made_.get(), key) == 1 : set_public_point(made_.get(), key)));
        // Python's strict checks want both key identifiers.
        add(NID_subject_key_identifier, "hash");
        if (issuer != nullptr) add(NID_authority_key_identifier, "keyid:always");
    }

    void add(int kind, const std::string& value) {
        X509V3_CTX context{};
        X509V3_set_ctx(&context, issuer_, made_.get(), nullptr, nullptr, 0);
        const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
            X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()));
        require(extension && X509_add_ext(made_.get(), extension.get(), -1) == 1);
    }

    Certificate sign(EVP_PKEY* key) {
        require(X509_sign(made_.get(), key, EVP_sha256()) > 0);
        return std::move(made_);
    }

private:
    Certificate made_{X509_new()};
    X509* issuer_;
};

int choose_http1(SSL*, const unsigned char** chosen, unsigned char* size, const unsigned char* offered, unsigned count,
                 void*) {
    constexpr std::string_view http1 = "\x08http/1.1";
    const auto at = std::string_view(reinterpret_cast<const char*>(offered), count).find(http1);
    if (at == std::string_view::npos) return SSL_TLSEXT_ERR_NOACK;
    *chosen = offered + at + 1;
    *size = http1.size() - 1;
    return SSL_TLSEXT_ERR_OK;
}

}  // namespace

struct TlsAuthority::State {
    std::string session_id;
    Key key = new_key();
    Certificate certificate;
    Key leaf_key;
    Owned<SSL_CTX, SSL_CTX_free> context;
    RecentlyUsed<Certificate> leaves{1024};
};

TlsAuthority::TlsAuthority(std::string session_id) : state_(std::make_unique<State>(std::move(session_id))) {}

TlsAuthority::~TlsAuthority() = default;

std::string TlsAuthority::certify_for(const std::vector<const Rule*>& hosts) {
    std::set<std::string> constraints;
    for (const auto* rule : hosts) constraints.insert(constraint_for(*rule));
    while (constraints.size() > max_constraints) {
        auto wider = widened(constraints);
        if (wider == constraints) fail("request rules and secrets name over ", max_constraints, " domains; use fewer");
        constraints = std::move(wider);
    }
    // A kind of name that no constraint mentions would be left open.
    auto listed = join({constraints.begin(), constraints.end()}, ",");
    if (!contains(listed, ";DNS:")) listed += ",permitted;DNS:invalid";
    if (!contains(listed, ";IP:")) listed += ",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::";

    Draft draft("devs-sandbox " + state_->session_id, state_->key.get(), nullptr);
    draft.add(NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    draft.add(NID_key_usage, "critical,keyCertSign,cRLSign");
    draft.add(NID_name_constraints, "critical," + listed);
    state_->certificate = draft.sign(state_->key.get());

    const Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
    require(PEM_write_bio_X509(memory.get(), state_->certificate.get()) == 1);
    char* text = nullptr;
    const auto size = BIO_get_mem_data(memory.get(), &text);
    return {text, static_cast<std::size_t>(size)};
}

std::unique_ptr<TlsSession> TlsAuthority::accept(const Host& host) {
    auto& state = *state_;
    if (!state.context) {
        state.leaf_key = new_key();
        state.context.reset(SSL_CTX_new(TLS_server_method()));
        require(state.context != nullptr);
        SSL_CTX_set_alpn_select_cb(state.context.get(), choose_http1, nullptr);
        // Resuming would save little on a link with no delay, and a ticket costs time on every connection.
        SSL_CTX_set_session_cache_mode(state.context.get(), SSL_SESS_CACHE_OFF);
        SSL_CTX_set_options(state.context.get(), SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
        SSL_CTX_set_num_tickets(state.context.get(), 0);
        SSL_CTX_set_ciphersuites(state.context.get(),
                                 "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    }
    const auto name = host_text(host);
    if (state.leaves.find(name) == nullptr) {
        Draft draft("devs-sandbox", state.leaf_key.get(), state.certificate.get());
        draft.add(NID_basic_constraints, "critical,CA:FALSE");
        draft.add(NID_key_usage, "critical,digitalSignature");
        draft.add(NID_ext_key_usage, "serverAuth");
        draft.add(NID_subject_alt_name, (std::holds_alternative<Address>(host) ? "IP:" : "DNS:") + name);
        state.leaves.put(name, draft.sign(state.key.get()));
    }
    auto* ssl = SSL_new(state.context.get());
    auto session = std::make_unique<TlsSession>(ssl);
    require(SSL_use_cert_and_key(ssl, state.leaves.find(name)->get(), state.leaf_key.get(), nullptr, 1) == 1);
    SSL_set_accept_state(ssl);
    return session;
}

}  // namespace devs
