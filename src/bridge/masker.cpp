#include "bridge/masker.hpp"

#include <algorithm>

#include "bridge/output.hpp"

namespace devs {
namespace {

constexpr std::size_t least_telling = 4;  // Characters of a secret; fewer are as likely to be other text.

void mask_tail_at(std::string& text, std::size_t at, std::string_view secret, std::string_view mask) {
    for (auto part = secret; part.size() >= least_telling; part.remove_prefix(1)) {
        if (!std::string_view(text).substr(at).starts_with(part)) continue;
        text.replace(at, part.size(), mask);
        break;
    }
}

// A cut may have gone through a secret, and left a part on either side of its mark.
void mask_at_cut(std::string& text, std::string_view secret, std::string_view mask) {
    const auto start = text.find(cut_start);
    const auto end = start == std::string::npos ? start : text.find(cut_end, start);
    if (end == std::string::npos) return;
    mask_tail_at(text, end + cut_end.size(), secret, mask);
    for (auto part = secret; part.size() >= least_telling; part.remove_suffix(1)) {
        if (!std::string_view(text).substr(0, start).ends_with(part)) continue;
        text.replace(start - part.size(), part.size(), mask);
        break;
    }
}

}  // namespace

void Masker::add(std::string_view name, std::string value) {
    known_.push_back({std::move(value), cat("[secret ", name, ']')});
    std::ranges::sort(known_, std::greater(), [](const Known& each) { return each.value.size(); });
}

std::string Masker::masked(std::string_view text) const {
    std::string out(text);
    for (const auto& [value, mask] : known_) {
        if (::memmem(out.data(), out.size(), value.data(), value.size()) != nullptr) {
            out = replace_all(out, value, mask);
        }
        mask_at_cut(out, value, mask);
    }
    return out;
}

void Masker::mask(json::value& value) const {
    if (auto* text = value.if_string()) {
        *text = masked(*text);
    } else if (auto* list = value.if_array()) {
        for (auto& item : *list) mask(item);
    } else if (auto* object = value.if_object()) {
        // A file that is read from an offset may start in the middle of one.
        if (const auto* content = object->contains("offset") ? member(value, "content").if_string() : nullptr) {
            std::string text(*content);
            for (const auto& known : known_) mask_tail_at(text, 0, known.value, known.mask);
            (*object)["content"] = text;
        }
        json::object clean(object->size());
        for (auto& each : *object) mask(clean[masked(each.key())] = std::move(each.value()));
        *object = std::move(clean);
    } else if (value.is_int64() || value.is_uint64()) {
        const auto digits = to_json(value);
        if (const auto shown = masked(digits); shown != digits) value = shown;
    }
}

}  // namespace devs
