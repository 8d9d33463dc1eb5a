// Shared libraries that are loaded where they are needed. Linking to them would hold up the start of every command.
#pragma once

#include <dlfcn.h>

#include "base/error.hpp"

namespace devs {

struct LibraryOnDemand {
    const char* file;
    const char* package;

    void* find(const char* symbol) const {
        void* library = ::dlopen(file, RTLD_NOW);
        void* found = library == nullptr ? nullptr : ::dlsym(library, symbol);
        if (found == nullptr) fail("cannot load ", symbol, " from ", file, "; install ", package);
        return found;
    }
};

}  // namespace devs

// Within the namespace where this stands, the library's function is looked up when it is first called. It keeps its
// name and the type that its header declares; one that is called without this fails to link.
// NOLINTBEGIN(bugprone-macro-parentheses): these are names, not expressions.
#define DEVS_ON_DEMAND(library, function)                                                 \
    inline constexpr struct OnDemand##function {                                          \
        using Pointer = decltype(&::function);                                            \
        operator Pointer() const {                                                        \
            static const auto found = reinterpret_cast<Pointer>(library.find(#function)); \
            return found;                                                                 \
        }                                                                                 \
    } function
// NOLINTEND(bugprone-macro-parentheses)
