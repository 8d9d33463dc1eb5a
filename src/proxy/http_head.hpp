// The heads of HTTP/1 messages (RFC 9112). They are read, never rebuilt, so what passes is what was sent.
#pragma once

#include <span>

#include "base/error.hpp"

namespace devs {

constexpr std::size_t max_request_head = 64 << 10;
constexpr std::size_t max_response_head = 256 << 10;

// A message that cannot be passed on; `code()` is the status that says so.
class HttpError : public Error {
public:
    HttpError(int status, const std::string& reason) : Error(reason, status) {}
};

struct Field {
    std::string_view name;
    std::string_view value;  // Trimmed.
    std::string_view line;   // With its line end.
};

struct Framing {
    enum class Kind { counted, chunked, until_close };
    Kind kind = Kind::counted;
    std::uint64_t length = 0;

    bool is_empty() const { return kind == Kind::counted && length == 0; }
};

// Where the head in `bytes` ends, looking on from where an earlier call left `scanned`.
std::optional<std::size_t> find_head_end(std::string_view bytes, std::size_t& scanned);

bool is_token_character(char letter);

// The views point into the text that was parsed.
struct Head {
    std::string_view text;
    std::string_view first_line;  // Without its line end.
    std::vector<Field> fields;
    Framing framing;

    std::optional<std::string_view> field(std::string_view name) const;
};

struct RequestHead : Head {
    // Strict: throws HttpError for anything that two servers could read differently.
    explicit RequestHead(std::string_view head);

    std::string_view method;
    std::string_view target;
    std::string_view version;
    std::optional<std::string_view> host;
};

struct ResponseHead : Head {
    // Lenient, as clients are; throws HttpError where the body's end cannot be told.
    ResponseHead(std::string_view head, bool answers_head_request);

    int status = 0;
};

// Whether some server would find a `.` or `..` segment in `path`, however it is encoded.
bool has_dot_segment(std::string_view path);

// The paths that a server may take `path` for, each of which must be allowed. None where there is no telling.
Strings readings_of(std::string_view path);

// The size on a chunk's first line, which is given with its CRLF. Throws HttpError.
std::uint64_t parse_chunk_size(std::string_view line);

// A header or trailer line of a request, with its CRLF. Throws HttpError.
Field parse_field(std::string_view line);

// A whole plain-text response that ends the connection.
std::string final_response(int status, std::string_view body, bool answers_head_request = false);

}  // namespace devs
