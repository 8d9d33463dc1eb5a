// Big-endian binary formats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace devs {

// Reading past the end gives zeros and empty text, so a parser checks `ok` once, when it is done.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

    bool ok() const { return ok_; }
    std::string_view rest() const { return rest_; }

    void spoil() {
        ok_ = false;
        rest_ = {};
    }

    std::string_view take(std::size_t size) {
        if (size > rest_.size()) spoil();
        const auto taken = rest_.substr(0, size);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::uint32_t number(std::size_t size) {
        std::uint32_t value = 0;
        for (const char byte : take(size)) value = value << 8U | static_cast<unsigned char>(byte);
        return value;
    }

    // Bytes that follow their own count.
    std::string_view counted(std::size_t count_size) { return take(number(count_size)); }

private:
    std::string_view rest_;
    bool ok_ = true;
};

inline void put_number(std::string& out, std::uint64_t value, std::size_t size) {
    while (size-- > 0) out += static_cast<char>(value >> (8 * size));
}

inline void put_counted(std::string& out, std::string_view bytes, std::size_t count_size) {
    put_number(out, bytes.size(), count_size);
    out += bytes;
}

}  // namespace devs
