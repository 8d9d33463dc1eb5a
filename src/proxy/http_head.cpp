#include "proxy/http_head.hpp"

#include <algorithm>
#include <array>

namespace devs {
namespace {

constexpr auto nowhere = std::string_view::npos;

[[noreturn]] void reject(const char* reason) {
    throw HttpError(400, reason);
}

bool is_token(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_token_character);
}

bool is_control(char letter) {
    return (static_cast<unsigned char>(letter) < 0x20 && letter != '\t') || letter == 0x7f;
}

std::string_view take_line(std::string_view& text) {
    const auto line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    return line;
}

std::string_view without_crlf(std::string_view line) {
    if (!line.ends_with("\r\n")) reject("a line does not end in CRLF");
    line.remove_suffix(2);
    if (std::ranges::any_of(line, is_control)) reject("a line holds a control character");
    return line;
}

// Repeats of one value are harmless; different values are not.
std::optional<std::uint64_t> content_length(const Head& head, int status) {
    std::optional<std::uint64_t> length;
    for (const auto& field : head.fields) {
        if (!equals_ignoring_case(field.name, "content-length")) continue;
        const auto number = parse_number(field.value);
        if (!number || *number > INT64_MAX || (length && length != number)) {
            throw HttpError(status, "bad or conflicting Content-Length");
        }
        length = number;
    }
    return length;
}

}  // namespace

bool is_token_character(char letter) {
    static constexpr auto table = [] {
        std::array<bool, 256> made{};
        for (int code = '!'; code <= '~'; ++code) made[code] = true;
        for (const char delimiter : std::string_view("\"(),/:;<=>?@[\\]{}")) made[delimiter] = false;
        return made;
    }();
    return table[static_cast<unsigned char>(letter)];
}

std::optional<std::size_t> find_head_end(std::string_view bytes, std::size_t& scanned) {
    for (auto end = bytes.find('\n', scanned); end != nowhere; end = bytes.find('\n', end + 1)) {
        const auto before = bytes.substr(0, end);
        if (before.ends_with('\n') || before.ends_with("\n\r")) return end + 1;
    }
    scanned = bytes.size();
    return std::nullopt;
}

std::optional<std::string_view> Head::field(std::string_view name) const {
    for (const auto& each : fields) {
        if (equals_ignoring_case(each.name, name)) return each.value;
    }
    return std::nullopt;
}

Field parse_field(std::string_view line) {
    const auto content = without_crlf(line);
    const auto colon = content.find(':');
    if (colon == nowhere || !is_token(content.substr(0, colon))) reject("a header is malformed or folded");
    return {content.substr(0, colon), trim(content.substr(colon + 1)), line};
}

RequestHead::RequestHead(std::string_view head) : Head{.text = head} {
    first_line = without_crlf(take_line(head));
    const auto first_space = first_line.find(' ');
    const auto last_space = first_line.rfind(' ');
    if (first_space == last_space) reject("the request line is malformed");
    method = first_line.substr(0, first_space);
    target = first_line.substr(first_space + 1, last_space - first_space - 1);
    version = first_line.substr(last_space + 1);
    if (!is_token(method) || target.empty() || target.find_first_of(" \t#") != nowhere ||
        (version != "HTTP/1.1" && version != "HTTP/1.0")) {
        reject("the request line is malformed");
    }
    fields.reserve(16);
    bool chunked = false;
    for (auto line = take_line(head); line != "\r\n"; line = take_line(head)) {
        const auto& added = fields.emplace_back(parse_field(line));
        if (equals_ignoring_case(added.name, "host")) {
            if (host) reject("there are two Host headers");
            host = added.value;
        } else if (equals_ignoring_case(added.name, "transfer-encoding")) {
            if (chunked || !equals_ignoring_case(added.value, "chunked")) reject("unsupported Transfer-Encoding");
            chunked = true;
        }
    }
    const auto length = content_length(*this, 400);
    if (chunked && (length || version == "HTTP/1.0")) reject("the body's length is given in conflicting ways");
    framing = {chunked ? Framing::Kind::chunked : Framing::Kind::counted, length.value_or(0)};
}

ResponseHead::ResponseHead(std::string_view head, bool answers_head_request) : Head{.text = head} {
    first_line = trim(take_line(head));
    const auto code = first_line.size() < 12 ? std::nullopt : parse_number(first_line.substr(9, 3));
    if (!first_line.starts_with("HTTP/1.") || !code || *code < 100) throw HttpError(502, "the reply is not HTTP/1");
    status = static_cast<int>(*code);
    fields.reserve(16);
    std::optional<bool> chunked;
    while (!head.empty()) {
        const auto line = take_line(head);
        const auto colon = line.find(':');
        if (colon == nowhere) continue;
        const auto& added = fields.emplace_back(line.substr(0, colon), trim(line.substr(colon + 1)), line);
        if (equals_ignoring_case(added.name, "transfer-encoding")) chunked = to_lower(added.value).ends_with("chunked");
    }
    if (answers_head_request || status < 200 || status == 204 || status == 304) return;
    const auto length = chunked ? std::nullopt : content_length(*this, 502);
    framing.length = length.value_or(0);
    if (!length) framing.kind = chunked.value_or(false) ? Framing::Kind::chunked : Framing::Kind::until_close;
}

bool has_dot_segment(std::string_view path) {
    if (path.find_first_of("%\\") == nowhere && !contains(path, "/.")) return false;
    std::string plain(path);
    for (int round = 0;; ++round) {
        auto decoded = percent_decode(plain);
        if (decoded == plain) break;
        if (round == 8) return true;
        plain = std::move(decoded);
    }
    // Overlong UTF-8, IIS's %u escapes and NUL can each hide a dot or end a path early.
    if (contains(to_lower(plain), "%u00") || plain.find_first_of(std::string_view("\0\xc0\xc1", 3)) != nowhere ||
        contains(plain, "\xe0\x80") || contains(plain, "\xf0\x80")) {
        return true;
    }
    return std::ranges::any_of(split(plain, "/\\"), [](std::string_view segment) {
        segment = trim(segment.substr(0, segment.find_first_of(";?#")));
        return segment == "." || segment == "..";
    });
}

// apt asks for `/repo/./InRelease`. A plain `.` cannot climb, so a server either drops it or keeps it.
Strings readings_of(std::string_view path) {
    Strings readings{std::string(path)};
    while (contains(readings[0], "/./")) readings[0] = replace_all(readings[0], "/./", "/");
    if (has_dot_segment(readings[0])) return {};
    if (readings[0] != path) readings.emplace_back(path);
    return readings;
}

std::uint64_t parse_chunk_size(std::string_view line) {
    const auto content = without_crlf(line);
    const auto digits = content.substr(0, content.find(';'));
    const auto size = parse_number(digits.substr(0, digits.find_last_not_of(" \t") + 1), 16);
    if (!size || *size > INT64_MAX) reject("a chunk's size is malformed");
    return *size;
}

std::string final_response(int status, std::string_view body, bool answers_head_request) {
    const auto* phrase = status == 403   ? "Forbidden"
                         : status == 408 ? "Request Timeout"
                         : status == 431 ? "Request Header Fields Too Large"
                         : status == 502 ? "Bad Gateway"
                         : status == 504 ? "Gateway Timeout"
                                         : "Bad Request";
    return cat("HTTP/1.1 ", status, ' ', phrase,
               "\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: ", body.size(),
               "\r\nConnection: close\r\n\r\n", answers_head_request ? "" : body);
}

}  // namespace devs
