#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace devs {

// The owner of a file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(long number) : number_(static_cast<int>(number)) {}
    Fd(Fd&& other) noexcept : number_(other.release()) {}
    Fd& operator=(Fd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~Fd() { reset(); }

    int get() const { return number_; }
    int release() { return std::exchange(number_, -1); }
    explicit operator bool() const { return number_ >= 0; }
    void reset(int number = -1) {
        if (number_ >= 0) ::close(number_);
        number_ = number;
    }

private:
    int number_ = -1;
};

template <auto Free>
struct Deleter {
    template <typename Object>
    void operator()(Object* object) const {
        Free(object);
    }
};

// The owner of a C library's object: `Owned<X509, X509_free>`.
template <typename Object, auto Free>
using Owned = std::unique_ptr<Object, Deleter<Free>>;

}  // namespace devs
