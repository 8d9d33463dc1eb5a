// Messages with descriptors on a SOCK_SEQPACKET socket. Init uses this too, so nothing here throws.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace devs {

constexpr std::size_t max_packet_descriptors = 250;

// False, with errno set, on failure.
bool send_packet(int socket, std::string_view bytes, std::span<const int> descriptors = {});

// The size received; 0 once the peer is gone; -1, with errno set, on failure.
long receive_packet(int socket, std::span<char> bytes, std::vector<Fd>* descriptors = nullptr);

template <typename Plain>
bool send_value(int socket, const Plain& value, std::span<const int> descriptors = {}) {
    return send_packet(socket, {reinterpret_cast<const char*>(&value), sizeof value}, descriptors);
}

template <typename Plain>
bool receive_value(int socket, Plain& value, std::vector<Fd>* descriptors = nullptr) {
    return receive_packet(socket, {reinterpret_cast<char*>(&value), sizeof value}, descriptors) == sizeof value;
}

}  // namespace devs
