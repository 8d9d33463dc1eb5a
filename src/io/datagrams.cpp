#include "io/datagrams.hpp"

#include <array>

namespace devs {
namespace {

constexpr unsigned batch_size = 32;

struct Exchange {
    std::array<char, 1024> packet;  // A longer one is cut.
    SocketAddress sender;
    std::string reply;
    iovec bytes;

    mmsghdr describe(char* data, std::size_t size) {
        bytes = {data, size};
        return {{.msg_name = sender.get(), .msg_namelen = sender.size, .msg_iov = &bytes, .msg_iovlen = 1}};
    }
};

}  // namespace

bool answer_datagrams(int socket, const DatagramReply& reply_to) {
    std::array<Exchange, batch_size> exchanges;
    std::array<mmsghdr, batch_size> headers;
    for (unsigned at = 0; at < batch_size; ++at) {
        headers[at] = exchanges[at].describe(exchanges[at].packet.data(), exchanges[at].packet.size());
    }
    const int received = ::recvmmsg(socket, headers.data(), batch_size, 0, nullptr);
    int replies = 0;
    for (int at = 0; at < received; ++at) {
        auto& exchange = exchanges[at];
        exchange.sender.size = headers[at].msg_hdr.msg_namelen;
        exchange.reply = reply_to({exchange.packet.data(), headers[at].msg_len}, exchange.sender);
        if (exchange.reply.empty()) continue;
        headers[replies++] = exchange.describe(exchange.reply.data(), exchange.reply.size());
    }
    // The call stops at a reply that fails. That client asks again, and the others should not have to.
    for (int sent = 0; sent < replies;) sent += std::max(1, ::sendmmsg(socket, &headers[sent], replies - sent, 0));
    return received == batch_size;
}

}  // namespace devs
