#include "proxy/secrets.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"

namespace devs {
namespace {

constexpr std::size_t max_secret_size = 16 << 10;
constexpr std::size_t max_encoded = 64;

// Letters and digits pass through every quoting and encoding unchanged.
std::string random_word(std::size_t size) {
    constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    auto word = random_bytes(size);
    for (char& letter : word) letter = alphabet[static_cast<unsigned char>(letter) % alphabet.size()];
    return word;
}

// The size of the longest end of `text` with which `value` starts, short of the whole value.
std::size_t overlap(std::string_view text, std::string_view value) {
    text.remove_prefix(text.size() - std::min(text.size(), value.size() - 1));
    while (!text.empty() && !value.starts_with(text)) text.remove_prefix(1);
    return text.size();
}

}  // namespace

Secret::Secret(std::string name, std::string value, std::vector<Rule> hosts)
    : name(std::move(name)), value(std::move(value)), hosts(std::move(hosts)) {
    const auto size = this->value.size();
    if (size < min_size || size > max_secret_size) {
        fail("the secret ", this->name, " must have ", min_size, " to ", max_secret_size, " characters");
    }
    if (printable(this->value) != this->value) {
        fail("the secret ", this->name, " holds a line break or control character, which no header can carry");
    }
    placeholder = random_word(size);
}

bool Secret::is_for(const Target& target) const {
    return std::ranges::any_of(hosts, [&](const Rule& host) { return host.covers_target(target); });
}

void Redactor::disguise(std::string& text, std::size_t before) const {
    for (const auto& [real, shown] : disguises_) {
        auto* const end = text.data() + std::min(text.size(), before + real.size() - 1);
        for (auto* at = text.data(); (at = static_cast<char*>(::memmem(at, end - at, real.data(), real.size())));) {
            at += shown.copy(at, shown.size());
        }
    }
}

std::string Redactor::whole(std::string_view text) const {
    std::string copy(text);
    disguise(copy, copy.size());
    return copy;
}

void Redactor::content(std::string_view bytes, std::string& out) {
    held_ += bytes;
    std::size_t keep = 0;
    for (const auto& each : disguises_) keep = std::max(keep, overlap(held_, each.real));
    // Nor may the cut fall inside a whole value, which one that is still open can overlap.
    auto cut = held_.size() - keep;
    for (bool moved = keep > 0; std::exchange(moved, false);) {
        for (const auto& each : disguises_) {
            const auto start = held_.find(each.real, cut - std::min(cut, each.real.size() - 1));
            if (start < cut && held_.size() - start <= 2 * max_secret_size) {
                cut = start;
                moved = true;
            }
        }
    }
    release(cut, out);
}

void Redactor::framing(std::string_view bytes, std::string& out) {
    if (held_.empty()) {
        out += whole(bytes);
    } else if (!frames_.empty() && frames_.back().first == held_.size()) {
        frames_.back().second += whole(bytes);
        if (frames_.back().second.size() > (1 << 20)) fail("too much framing inside what may be a secret");
    } else {
        frames_.emplace_back(held_.size(), whole(bytes));
    }
}

void Redactor::release(std::size_t size, std::string& out) {
    disguise(held_, size);
    std::size_t done = 0;
    for (; !frames_.empty() && frames_.front().first <= size; frames_.pop_front()) {
        const auto& [offset, frame] = frames_.front();
        out.append(held_, done, offset - done).append(frame);
        done = offset;
    }
    out.append(held_, done, size - done);
    held_.erase(0, size);
    for (auto& frame : frames_) frame.first -= size;
}

bool Secrets::any_for(const Target& target) const {
    return std::ranges::any_of(secrets_, [&](const Secret& secret) { return secret.is_for(target); });
}

std::string Secrets::reveal(std::string_view value, const Target& target, bool verified_tls, Strings& misdirected) {
    const auto swap = [&](std::string text) {
        for (const auto& secret : secrets_) {
            if (!contains(text, secret.placeholder)) continue;
            if (verified_tls && secret.is_for(target)) {
                text = replace_all(text, secret.placeholder, secret.value);
            } else {
                misdirected.push_back(secret.name);
            }
        }
        return text;
    };
    auto revealed = swap(std::string(value));
    if (revealed != value || !equals_ignoring_case(value.substr(0, 6), "basic ")) return revealed;

    const auto credentials = from_base64(trim(value.substr(6))).value_or("");
    const auto real = swap(credentials);
    if (real == credentials) return revealed;
    Disguise encoded{to_base64(real), to_base64(credentials)};
    revealed = cat(value.substr(0, 6), encoded.real);
    if (std::ranges::count(encoded_, encoded.real, &Disguise::real) == 0) {
        // Forgetting one would let a server's stored copy of it through.
        if (encoded_.size() == max_encoded) return std::string(value);
        encoded_.push_back(std::move(encoded));
    }
    return revealed;
}

Redactor Secrets::redactor() const {
    std::vector<Disguise> disguises(encoded_.begin(), encoded_.end());
    for (const auto& secret : secrets_) disguises.push_back({secret.value, secret.placeholder});
    // The longest first, in case one value holds another.
    std::ranges::sort(disguises, std::greater(), [](const Disguise& each) { return each.real.size(); });
    return Redactor(std::move(disguises));
}

}  // namespace devs
