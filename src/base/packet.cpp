#include "base/packet.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace devs {
namespace {

struct Envelope {
    iovec part;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(max_packet_descriptors * sizeof(int))> control{};
    msghdr header{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

bool send_packet(int socket, std::string_view bytes, std::span<const int> descriptors) {
    if (descriptors.size() > max_packet_descriptors) {
        errno = EMFILE;
        return false;
    }
    Envelope envelope{.part = {const_cast<char*>(bytes.data()), bytes.size()}};
    auto* rights = CMSG_FIRSTHDR(&envelope.header);
    envelope.header.msg_controllen = descriptors.empty() ? 0 : CMSG_SPACE(descriptors.size_bytes());
    if (!descriptors.empty()) {
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
        std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
    }
    return TEMP_FAILURE_RETRY(::sendmsg(socket, &envelope.header, MSG_NOSIGNAL)) >= 0;
}

long receive_packet(int socket, std::span<char> bytes, std::vector<Fd>* descriptors) {
    Envelope envelope{.part = {bytes.data(), bytes.size()}};
    auto size = TEMP_FAILURE_RETRY(::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC));
    // A peer that left our messages unread is reported before the messages it had sent.
    if (size < 0 && errno == ECONNRESET) size = ::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
    if (size < 0) return size;
    const auto* rights = CMSG_FIRSTHDR(&envelope.header);
    const bool has_rights = rights != nullptr && rights->cmsg_type == SCM_RIGHTS;
    for (std::size_t at = 0; has_rights && CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
        Fd received(number);
        if (descriptors != nullptr) descriptors->push_back(std::move(received));
    }
    if ((envelope.header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) == 0) return size;
    errno = EMSGSIZE;
    return -1;
}

}  // namespace devs
