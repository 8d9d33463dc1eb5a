// What a client's first bytes are. The result does not depend on how they were cut into packets.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace devs {

struct Opening {
    enum class Kind {
        undecided,  // Could still become HTTP or TLS.
        partial_tls,
        tls,
        malformed_tls,
        http,
        other,
    };

    Kind kind = Kind::undecided;
    std::optional<std::string> server_name;
    bool http2_only = false;  // By the hello's list of protocols.

    bool needs_more() const { return kind == Kind::undecided || kind == Kind::partial_tls; }
    bool is_tls() const { return kind == Kind::tls || kind == Kind::malformed_tls; }
};

Opening read_opening(std::string_view bytes);

enum class TlsAlert : char { access_denied = 49, internal_error = 80, no_application_protocol = 120 };
std::string tls_alert(TlsAlert alert);

}  // namespace devs
