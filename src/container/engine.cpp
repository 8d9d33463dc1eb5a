#include "container/engine.hpp"

#include <sys/un.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/user.hpp"
#include "io/sockets.hpp"
#include "policy/host.hpp"
#include "proxy/http_head.hpp"

namespace devs {
namespace {

namespace json = boost::json;

// Minor versions of API 1: the first with non-recursive mounts, and the newest that we have read.
constexpr std::uint64_t oldest_version = 40;
constexpr std::uint64_t newest_version = 44;
constexpr Duration silence_limit = std::chrono::minutes(10);

std::uint64_t minor_of(const std::string& version) {
    return version.starts_with("1.") ? parse_number(version.substr(2)).value_or(0) : 0;
}

json::value parse_or_text(std::string_view text) {
    boost::system::error_code error;
    auto value = json::parse(text, error);
    return error ? json::value{{"message", trim(text)}} : value;
}

}  // namespace

std::string text_at(const json::value& value, std::string_view pointer) {
    boost::system::error_code missing;
    const auto* found = value.find_pointer(pointer, missing);
    return found != nullptr && found->is_string() ? std::string(found->get_string()) : "";
}

std::string Engine::Answer::message() const {
    const auto text = text_at(body, "/message");
    return text.empty() ? cat("status ", status) : text;
}

Engine::Engine() : place_(variable("DOCKER_HOST").value_or("unix:///var/run/docker.sock")) {
    const auto versions = require("ask the container engine for its version", "GET", "/version");
    const auto newest = minor_of(text_at(versions, "/ApiVersion"));
    if (newest < oldest_version) fail("the engine at ", place_, " is too old; Docker 19.03 or Podman 4 is needed");
    version_prefix_ =
        cat("/v1.", std::max(std::min(newest, newest_version), minor_of(text_at(versions, "/MinAPIVersion"))));
}

Fd Engine::connect() const {
    SocketAddress address;
    const Url url(place_);
    const auto target = url.scheme == "tcp" ? parse_target(url.authority, 2375) : std::nullopt;
    const auto local = target ? target->spelled_as_addresses().front() : Target();
    if (sockaddr_un named{.sun_family = AF_UNIX}; url.scheme == "unix" && place_.size() - 7 < sizeof named.sun_path) {
        place_.copy(named.sun_path, sizeof named.sun_path - 1, 7);
        std::memcpy(address.get(), &named, address.size = sizeof named);
    } else if (local.address() != nullptr && local.address()->is_loopback()) {
        address = SocketAddress(local.address()->bytes(), local.port);
    } else {
        fail("DOCKER_HOST is ", without_credentials(place_),
             ", and a remote engine cannot share this machine's files and",
             " sockets; use a local one, such as unix:///var/run/docker.sock");
    }
    Fd socket(check(::socket(address.family(), SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
    if (::connect(socket.get(), address.get(), address.size) != 0) {
        fail("no container engine at ", place_, ": ", std::strerror(errno),
             errno == EACCES ? "; you need access to that socket"
                             : "; start Docker or `podman system service`, or set DOCKER_HOST");
    }
    return socket;
}

// HTTP/1.0, so that every body simply runs to the end of the connection.
int Engine::exchange(std::string_view method, const std::string& path, const std::string& body,
                     const OnLine& on_line) const {
    const auto socket = connect();
    write_all(
        socket.get(),
        cat(method, ' ', version_prefix_, path, " HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json\r\n",
            "Content-Length: ", body.size(), "\r\n\r\n", body),
        "to the container engine");
    std::string received;
    std::size_t scanned = 0;
    int status = 0;
    for (long size = 1; size > 0;) {
        std::array<char, 16384> block;
        if (!wait_readable(socket.get(), silence_limit)) fail("the container engine at ", place_, " does not answer");
        size = check(::read(socket.get(), block.data(), block.size()), "read from the container engine");
        received.append(block.data(), size);
        if (received.size() > max_file_size) fail("the container engine's answer is over 16 MB");
        if (const auto end = status == 0 ? find_head_end(received, scanned) : std::nullopt) {
            status = ResponseHead(std::string_view(received).substr(0, *end), true).status;
            received.erase(0, *end);
        }
        const auto whole = status == 0 ? 0 : size == 0 ? received.size() : received.rfind('\n') + 1;
        for (const auto line : lines(std::string_view(received).substr(0, whole))) on_line(line);
        received.erase(0, whole);
    }
    if (status == 0) fail(place_, " is not a container engine: it gave no HTTP answer");
    return status;
}

Engine::Answer Engine::call(std::string_view method, const std::string& path, const json::value& body) const {
    std::string text;
    const int status = exchange(method, path, body.is_null() ? "" : json::serialize(body),
                                [&](std::string_view line) { text += line; });
    return {status, parse_or_text(text)};
}

json::value Engine::require(std::string_view action, std::string_view method, const std::string& path,
                            const json::value& body) const {
    auto answer = call(method, path, body);
    if (answer.status / 100 != 2) fail("cannot ", action, ": ", answer.message());
    return std::move(answer.body);
}

void Engine::pull(const std::string& name) const {
    log_notice("pulling " + name);
    // With no tag, the engine would pull every one.
    const bool has_tag = Path(name).filename().native().find_first_of(":@") != std::string::npos;
    std::map<std::string, std::string> shown;
    std::string problem;
    auto last_shown = Clock::now();
    exchange("POST", cat("/images/create?fromImage=", name, has_tag ? "" : "&tag=latest"), "",
             [&](std::string_view line) {
                 const auto event = parse_or_text(line);
                 problem += text_at(event, "/error") + text_at(event, "/message");
                 const auto layer = text_at(event, "/id");
                 const auto step = text_at(event, "/status");
                 const bool is_news =
                     std::exchange(shown[layer], step) != step || Clock::now() - last_shown > std::chrono::seconds(2);
                 if (step.empty() || !is_news) return;
                 last_shown = Clock::now();
                 log_notice(cat(layer, layer.empty() ? "" : ": ", step, ' ', text_at(event, "/progress")));
             });
    if (!problem.empty()) {
        fail("cannot pull ", name, ": ", problem, "\nfor a private image, pull it with your own client first");
    }
}

json::value Engine::image(const std::string& name) const {
    // The name goes into a URL as it stands.
    const auto fits = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("._-/:@", {&letter, 1});
    };
    if (name.empty() || !std::ranges::all_of(name, fits) || contains(name, "..") || name.starts_with('/')) {
        fail("--docker: ", in_quotes(name), " is not an image's name, such as node:22");
    }
    const auto path = cat("/images/", name, "/json");
    if (call("GET", path).status == 404) pull(name);
    return require("use the image " + name, "GET", path);
}

}  // namespace devs
