#pragma once

#include <functional>

#include "io/sockets.hpp"

namespace devs {

using DatagramReply = std::function<std::string(std::string_view packet, const SocketAddress& sender)>;

// Reads a bounded batch of what has arrived, and sends back each reply that is not empty: one system call each way.
// True where the batch was full.
bool answer_datagrams(int socket, const DatagramReply& reply_to);

}  // namespace devs
