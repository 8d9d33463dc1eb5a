// OpenSSL, which is loaded only by runs that can need it. Include this in place of its own headers.
#pragma once

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/on_demand.hpp"

namespace devs {

// It brings libcrypto along.
inline constexpr LibraryOnDemand openssl{"libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), "libssl3"};

#define USE(function) DEVS_ON_DEMAND(openssl, function)
// clang-format off
USE(ASN1_INTEGER_set_uint64); USE(BIO_clear_flags); USE(BIO_ctrl); USE(BIO_free); USE(BIO_get_data);
USE(BIO_get_new_index); USE(BIO_meth_new); USE(BIO_meth_set_ctrl); USE(BIO_meth_set_read); USE(BIO_meth_set_write);
USE(BIO_new); USE(BIO_s_mem); USE(BIO_set_data); USE(BIO_set_flags); USE(BIO_set_init); USE(CRYPTO_memcmp);
USE(ERR_clear_error); USE(ERR_peek_last_error); USE(ERR_reason_error_string); USE(EVP_DecodeFinal); USE(EVP_DecodeInit);
USE(EVP_DecodeUpdate); USE(EVP_ENCODE_CTX_free); USE(EVP_ENCODE_CTX_new); USE(EVP_EncodeBlock); USE(EVP_PKEY_Q_keygen);
USE(EVP_PKEY_free); USE(EVP_PKEY_get1_encoded_public_key); USE(EVP_sha256); USE(OBJ_nid2obj); USE(OPENSSL_init_crypto);
USE(OPENSSL_sk_num); USE(OPENSSL_sk_value); USE(PEM_write_bio_X509); USE(SSL_CTX_ctrl); USE(SSL_CTX_free);
USE(SSL_CTX_get0_param); USE(SSL_CTX_get_cert_store); USE(SSL_CTX_load_verify_dir); USE(SSL_CTX_new);
USE(SSL_CTX_set_alpn_protos); USE(SSL_CTX_set_alpn_select_cb); USE(SSL_CTX_set_cert_verify_callback);
USE(SSL_CTX_set_ciphersuites); USE(SSL_CTX_set_num_tickets); USE(SSL_CTX_set_options); USE(SSL_CTX_set_verify);
USE(SSL_ctrl); USE(SSL_free); USE(SSL_get0_param); USE(SSL_get_error); USE(SSL_get_verify_result);
USE(SSL_is_init_finished); USE(SSL_new); USE(SSL_read); USE(SSL_set1_host); USE(SSL_set_accept_state); USE(SSL_set_bio);
USE(SSL_set_connect_state); USE(SSL_set_hostflags); USE(SSL_set_options); USE(SSL_shutdown); USE(SSL_use_cert_and_key);
USE(SSL_write); USE(TLS_client_method); USE(TLS_server_method); USE(X509V3_EXT_conf_nid); USE(X509V3_set_ctx);
USE(X509_EXTENSION_free); USE(X509_NAME_add_entry_by_txt); USE(X509_NAME_get0_der); USE(X509_PUBKEY_set0_param);
USE(X509_STORE_CTX_get0_untrusted); USE(X509_STORE_add_cert); USE(X509_VERIFY_PARAM_set1_ip_asc);
USE(X509_VERIFY_PARAM_set_flags); USE(X509_add_ext); USE(X509_free); USE(X509_get_X509_PUBKEY);
USE(X509_get_issuer_name); USE(X509_get_serialNumber); USE(X509_get_subject_name); USE(X509_getm_notAfter);
USE(X509_getm_notBefore); USE(X509_gmtime_adj); USE(X509_new); USE(X509_set_issuer_name); USE(X509_set_pubkey);
USE(X509_set_version); USE(X509_sign); USE(X509_verify_cert); USE(X509_verify_cert_error_string); USE(d2i_X509);
// clang-format on
#undef USE

}  // namespace devs
