#include "bridge/bridge.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/digest.hpp"
#include "bridge/crew.hpp"
#include "bridge/http_transport.hpp"
#include "bridge/layout.hpp"
#include "bridge/session_executor.hpp"
#include "bridge/stdio_transport.hpp"
#include "io/sockets.hpp"

namespace devs {
namespace {

// For each listener on its own, so that the workload cannot crowd out the host's clients. More wait in the backlog.
constexpr std::size_t max_http_clients = 64;
constexpr std::size_t max_relays = 16;
constexpr std::size_t max_large_reads = 2;
constexpr std::size_t max_listeners = 4;

std::string endpoint_at(Port port) {
    return cat("http://127.0.0.1:", port, "/mcp");
}

// MCP clients start their stdio servers with few variables, so the relay cannot count on MCP_TOKEN. It needs none:
// whatever can reach this socket is in the sandbox, where the token is no secret.
Fd listen_for_relays(int control) {
    auto socket = init::make_socket(control, AF_UNIX, SOCK_STREAM);
    const auto address = abstract_address(relay_socket_name);
    if (!socket || ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(socket.get(), SOMAXCONN) != 0) {
        fail_with(errno, "listen for ", helper_path);
    }
    return socket;
}

// Also the variables that were passed with `--env` and look like credentials.
Masker make_masker(const Session& session, const std::string& token) {
    Masker masker;
    masker.add("MCP_TOKEN", token);
    for (const auto& secret : session.secrets()) masker.add(secret.name, secret.value);
    for (const auto& [name, value] : session.command({}).variables) {
        const bool is_placeholder = std::ranges::count(session.secrets(), value, &Secret::placeholder) != 0;
        if (!is_placeholder && value.size() >= 8 && matches_any("*TOKEN *SECRET *PASSWORD *_KEY", to_upper(name))) {
            masker.add(name, value);
        }
        const auto login = Url(value).user;
        const auto password = login.substr(std::min(login.find(':'), login.size() - 1) + 1);
        if (password.size() >= Secret::min_size) masker.add(name, std::string(password));
    }
    return masker;
}

// The variables come first: the executor copies them.
Fd announce(Session& session, const std::string& token) {
    auto listener = session.listen_inside({Address::loopback(true), 0});
    session.set_variable("MCP_HOST", "127.0.0.1");
    session.set_variable("MCP_PORT", cat(SocketAddress::local_end_of(listener.get()).port()));
    session.set_variable("MCP_TOKEN", token);
    session.set_variable("MCP_STATE_DIR", cat(app_state_folder));
    return listener;
}

}  // namespace

struct Bridge::State {
    State(Session& session, const BridgeConfig& config)
        : access{random_uuid(), config.origins},
          inside(announce(session, access.token)),
          inside_port(SocketAddress::local_end_of(inside.get()).port()),
          proxy(ToolRegistry(config.tools), {config.role, config.phase}, make_executor(session),
                make_masker(session, access.token), session.log()) {}
    ~State() { closing.raise(); }

    void accept_forever(Fd listener, std::size_t max_clients, std::function<void(int, const Turnstile&)> serve) {
        listeners.start(
            [this, max_clients, listener = std::make_shared<Fd>(std::move(listener)), serve = std::move(serve)] {
                const Turnstile large_reads(max_large_reads);
                for (Crew clients(max_clients);;) {
                    patience.wait(listener->get(), POLLIN);
                    try {
                        const auto client = std::make_shared<Fd>(check(
                            ::accept4(listener->get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC), "accept"));
                        clients.start([&serve, &large_reads, client] { serve(client->get(), large_reads); });
                    } catch (const std::exception&) {
                        wait_readable(closing.raised().fd, Duration(50));  // Out of descriptors or threads, for now.
                    }
                }
            });
    }

    void accept_http(Fd listener) {
        accept_forever(std::move(listener), max_http_clients, [this](int socket, const Turnstile& large_reads) {
            set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
            serve_http(server, access, socket, large_reads, patience);
        });
    }

    HttpAccess access;
    Fd inside;
    Port inside_port;
    ToolProxy proxy;
    McpServer server{proxy};
    Latch closing;
    Latch stdio_ended;
    Patience patience = Patience().unless(closing.raised());
    Crew listeners{max_listeners};  // Last, so that its threads end before the rest does.
};

Mounts Bridge::mounts(const BridgeConfig& config) {
    const auto helper = program_folder() / helper_name;
    if (!status_of(helper)) fail(helper, " is missing; install devs-sandbox again");
    const ToolRegistry registry(config.tools);
    Strings tools;
    for (const auto* tool : registry.tools_for({config.role, config.phase})) tools.push_back(tool->name);
    const json::object description{
        {"socket", relay_socket_name}, {"role", config.role}, {"phase", config.phase}, {"tools", json_list(tools)}};
    return {{helper_folder, {.kind = Mount::Kind::frame}},
            {helper_path, {.kind = Mount::Kind::read_only, .source = helper}},
            {helper_config, {.kind = Mount::Kind::file, .content = to_json(description) + '\n'}},
            {app_state_folder, {.kind = Mount::Kind::temporary}}};
}

Bridge::Bridge(Session& session) : state_(std::make_unique<State>(session, session.loaded().config.bridge)) {
    auto& state = *state_;
    state.accept_http(std::move(state.inside));
    state.accept_forever(listen_for_relays(session.control()), max_relays,
                         [&state](int socket, const Turnstile& large_reads) {
                             serve_lines(state.server, socket, socket, large_reads, state.patience);
                         });
}

Bridge::~Bridge() = default;

const std::string& Bridge::token() const {
    return state_->access.token;
}

std::string Bridge::inside_endpoint() const {
    return endpoint_at(state_->inside_port);
}

std::string Bridge::listen_on_host() {
    auto listener = bind_socket({Address::loopback(true).bytes(), 0}, SOCK_STREAM);
    const auto port = SocketAddress::local_end_of(listener.get()).port();
    state_->accept_http(std::move(listener));
    return endpoint_at(port);
}

int Bridge::serve_stdio(int input, int output) {
    state_->listeners.start([&state = *state_, input, output] {
        try {
            serve_lines(state.server, input, output, Turnstile(1), state.patience);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the client left without a word.
        }
        state.stdio_ended.raise();
    });
    return state_->stdio_ended.raised().fd;
}

}  // namespace devs
