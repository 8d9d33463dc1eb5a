// One libFuzzer program for all parsers; DEVS_FUZZ_TARGET chooses. Beyond not crashing, each target
// states what must hold of any result.

#include "targets.hpp"

#include <map>

#include "base/bytes.hpp"
#include "dns/message.hpp"
#include "init/job.cpp"  // NOLINT(bugprone-suspicious-include): the reader of a request is private to it.
#include "proxy/http_head.hpp"
#include "proxy/opening.hpp"
#include "proxy/secrets.hpp"

namespace devs {
namespace {

void dns_query(std::string_view input) {
    const auto query = Query::parse(input);
    if (!query) return;
    const auto reply = build_reply(*query, query->problem, {"abcd"}, 9);
    must(input.starts_with(query->head) && reply.size() <= 512);
    must(!Query::parse(reply));  // Else two resolvers could keep each other busy.
    const auto name = HostName::parse(query->spelling);
    if (!name || query->problem != ReplyCode::ok) return;
    // The name that is judged has the labels that were sent.
    std::string wire;
    for (const auto label : split(name->text(), ".")) put_counted(wire, label, 1);
    must(to_lower(input.substr(12, wire.size() + 1)) == wire + '\0');
    if (query->type == RecordType::a) must(Answer::parse(reply, *name, RecordType::a)->records == Strings{"abcd"});
}

void dns_answer(std::string_view input) {
    static const auto name = *HostName::parse("ok.example");
    for (const auto type : {RecordType::a, RecordType::aaaa, RecordType::cname, RecordType::srv, RecordType::txt}) {
        const auto answer = Answer::parse(input, name, type);
        if (!answer) continue;
        for (const auto& record : answer->records) {
            must(type != RecordType::a || record.size() == 4);
            must(type != RecordType::aaaa || record.size() == 16);
        }
    }
}

// What is decided about the start of a stream stays so, whatever follows.
void opening(std::string_view input) {
    const auto whole = read_opening(input);
    for (const auto size : {input.size() / 4, input.size() / 2, input.size() - 1}) {
        const auto early = read_opening(input.substr(0, size));
        must(early.needs_more() || (early.kind == whole.kind && early.server_name == whole.server_name &&
                                    early.http2_only == whole.http2_only));
    }
}

std::string_view head_in(std::string_view input) {
    std::size_t scanned = 0;
    const auto whole = find_head_end(input, scanned);
    scanned = 0;
    const auto early = find_head_end(input.substr(0, input.size() / 2), scanned);
    must(whole == (early ? early : find_head_end(input, scanned)));
    if (!whole) throw HttpError(400, "incomplete");
    return input.substr(0, *whole);
}

void http_request(std::string_view input) {
    const RequestHead head(head_in(input));
    auto rebuilt = cat(head.method, ' ', head.target, ' ', head.version, "\r\n");
    for (const auto& field : head.fields) rebuilt += field.line;
    must(rebuilt + "\r\n" == head.text);
    must(replace_all(head.text, "\r\n", "").find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos);
    must(!head.field("transfer-encoding") || !head.field("content-length"));
    // Else the request would be passed on unjudged, as some other protocol.
    must(read_opening(head.text).kind == Opening::Kind::http);
    must(has_dot_segment(head.target) || !contains(percent_decode(head.target), "/../"));
}

void http_response(std::string_view input) {
    const ResponseHead head(head_in(input), false);
    must(head.status >= 100 && head.status <= 999 && head.framing.length <= INT64_MAX);
    must(head.framing.kind == Framing::Kind::counted || head.framing.length == 0);
}

void chunk_line(std::string_view input) {
    const auto size = parse_chunk_size(input);
    must(size == std::strtoull(std::string(input).c_str(), nullptr, 16));
    must(input.find_first_of("\r\n") == input.size() - 2);
}

// NOLINTNEXTLINE(bugprone-exception-escape): a refusal of our own spelling is a finding, and so ends the program.
Rule read_back(const Rule& rule) noexcept {
    return Rule::parse(rule.text(), rule.effect);
}

// `learn` and `policy show` print the normal spelling for people to use again, so it must be the same rule.
void rule(std::string_view input) {
    for (const auto effect : {Effect::allow, Effect::deny}) {
        for (const auto& first : Rule::parse_list(input, effect)) {
            const auto again = read_back(first);
            must(again.host == first.host && again.subdomains == first.subdomains && again.bits == first.bits);
            must(again.port == first.port && again.any_port == first.any_port);
            must(again.methods == first.methods && again.path == first.path);
            const bool refuses_all = effect == Effect::deny && first.methods.empty() && first.path == "/*";
            must(!refuses_all || first.covers_request({"GET", cat('/', input.substr(input.size() / 2))}));
        }
    }
}

// `|` cuts the stream, and `#` puts framing in the cut.
void redactor(std::string_view input) {
    Redactor redactor({{"abaabab-secret", "0123456789ABCD"}, {"abaabab", "EFGHIJK"}, {"secret", "UVWXYZ"}});
    std::string out;
    std::string content;
    std::vector<std::size_t> frames;
    while (!input.empty()) {
        const auto piece = input.substr(0, input.find_first_of("|#"));
        redactor.content(piece, out);
        content += piece;
        input.remove_prefix(piece.size());
        if (input.starts_with('#')) {
            redactor.framing("#", out);
            frames.push_back(content.size() + frames.size());
        }
        input.remove_prefix(input.empty() ? 0 : 1);
    }
    redactor.finish(out);
    auto expected = redactor.whole(content);
    for (const auto at : frames) expected.insert(at, "#");
    must(out == expected);
}

// The count of arguments, and then the words.
void init_request(std::string_view input) {
    static const Fd file(::memfd_create("words", 0));
    ByteReader reader(input);
    const std::size_t count = reader.number(1);
    const auto text = cat(reader.rest(), '\0');
    must(::ftruncate(file.get(), 0) == 0 && ::pwrite(file.get(), text.data(), text.size(), 0) == std::ssize(text));
    const auto words = init::read_words(file.get(), count);
    std::string joined;
    for (const char* word : words) joined += word == nullptr ? "" : cat(word, '\0');
    must(joined == text && words.back() == nullptr);
    must(words.size() < count + 3 || words[count + 1] == nullptr);
    ::munmap(words[0], text.size());
}

const std::map<std::string_view, void (*)(std::string_view)> targets{
    {"chunk_line", chunk_line},       {"dns_answer", dns_answer},
    {"dns_query", dns_query},         {"http_request", http_request},
    {"http_response", http_response}, {"init_request", init_request},
    {"mcp_message", mcp_message},     {"opening", opening},
    {"redactor", redactor},           {"rule", rule},
    {"test_report", test_report},
};

}  // namespace
}  // namespace devs

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const char* const name = std::getenv("DEVS_FUZZ_TARGET");
    devs::must(name != nullptr);
    try {
        devs::targets.at(name)({data, size});
    } catch (const devs::Error&) {  // NOLINT(bugprone-empty-catch): that is how a parser refuses its input.
    }
    return 0;
}
