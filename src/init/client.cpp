#include "init/client.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "base/packet.hpp"
#include "base/process.hpp"
#include "io/sockets.hpp"

namespace devs::init {

Fd spawn(int control, const Command& command, Request request, const std::vector<int>& streams) {
    auto words = cat(command.folder, '\0');
    for (const auto& argument : command.arguments) words += cat(argument, '\0');
    for (const auto& [name, value] : command.variables) words += cat(name, '=', value, '\0');
    // A packet is too small for the longest command lines.
    const Fd file(check(::memfd_create("command", MFD_CLOEXEC), "pass the command to init"));
    write_all(file.get(), words, "the command");

    auto channel = make_packet_pair();
    std::vector descriptors{channel.second.get(), file.get()};
    descriptors.insert(descriptors.end(), streams.begin(), streams.end());
    request.kind = Request::Kind::spawn;
    request.argument_count = command.arguments.size();
    if (!send_value(control, request, descriptors)) fail_with(errno, "start the command in the sandbox");
    return std::move(channel.first);
}

Fd make_socket(int control, int family, int type) {
    auto channel = make_packet_pair();
    const Request request{.kind = Request::Kind::socket, .family = family, .socket_type = type};
    if (!send_value(control, request, std::array{channel.second.get()})) return {};
    channel.second.reset();
    Message reply{Message::Kind::failed, ETIMEDOUT};
    std::vector<Fd> descriptors;
    if (wait_readable(channel.first.get(), Duration(2000))) receive_value(channel.first.get(), reply, &descriptors);
    if (!descriptors.empty()) return std::move(descriptors[0]);
    errno = reply.value;
    return {};
}

Fd listen(int control, const Endpoint& endpoint, int type) {
    const SocketAddress address(endpoint.address.bytes(), endpoint.port);
    auto socket = make_socket(control, address.family(), type);
    if (!socket) fail_with(errno, "listen on port ", endpoint.port, " in the sandbox");
    return bind_socket(address, type, std::move(socket));
}

void terminate(int control) {
    send_value(control, Request{.kind = Request::Kind::terminate});
}

std::string describe_failure(const Message& message, const Command& command) {
    const std::string reason = std::strerror(message.value);
    const auto& program = command.arguments.at(0);
    if (message.kind == Message::Kind::no_folder) return cat("cannot enter ", command.folder, ": ", reason);
    if (message.kind == Message::Kind::failed) return cat("cannot start ", program, ": ", reason);
    if (message.value != ENOENT) return cat(program, ": ", reason);
    const auto outside = contains(program, "/") ? std::optional<Path>(program) : find_on_path(program);
    if (!outside || !status_of(*outside)) return cat(program, ": command not found");
    return cat(program, ": not found in the sandbox; --read PATH shows it or the interpreter it needs");
}

}  // namespace devs::init
