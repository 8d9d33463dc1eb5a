// The Docker Engine API, which Podman serves too.
#pragma once

#include <boost/json/value.hpp>
#include <functional>

#include "base/files.hpp"

namespace devs {

class Engine {
public:
    // Finds the engine and agrees on a version. Throws where there is none, or it is on another machine.
    Engine();

    struct Answer {
        int status = 0;
        boost::json::value body;
        std::string message() const;  // Of a failure.
    };
    Answer call(std::string_view method, const std::string& path, const boost::json::value& body = nullptr) const;

    // The body of a success; throws "cannot ACTION: MESSAGE" for anything else.
    boost::json::value require(std::string_view action, std::string_view method, const std::string& path,
                               const boost::json::value& body = nullptr) const;

    // The image's description. A missing one is pulled, with progress on stderr.
    boost::json::value image(const std::string& name) const;

private:
    using OnLine = std::function<void(std::string_view)>;
    int exchange(std::string_view method, const std::string& path, const std::string& body,
                 const OnLine& on_line) const;
    Fd connect() const;
    void pull(const std::string& name) const;

    std::string place_;
    std::string version_prefix_;
};

// The text at a JSON pointer; empty where there is none.
std::string text_at(const boost::json::value& value, std::string_view pointer);

}  // namespace devs
