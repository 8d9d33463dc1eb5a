#include "session/control_socket.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "base/error.hpp"
#include "base/packet.hpp"
#include "base/user.hpp"
#include "io/sockets.hpp"

namespace devs {
namespace {

// How many PID namespaces deep a process is; 0 where it is gone.
std::size_t depth_of(const std::string& process) {
    const auto status = read_if_present(cat("/proc/", process, "/status")).value_or("");
    const auto start = status.find("\nNSpid:");
    if (start == std::string::npos) return 0;
    return split(std::string_view(status).substr(start + 7, status.find('\n', start + 1) - start - 7), "\t").size();
}

std::optional<bool> receive_words(int peer, Strings& words, std::vector<Fd>& descriptors) {
    char mark = 0;
    struct stat status{};
    if (!receive_value(peer, mark, &descriptors) || descriptors.empty() ||
        ::fstat(descriptors.back().get(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return std::nullopt;
    }
    const auto text = read_all(descriptors.back().get(), "a message");
    descriptors.pop_back();
    for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1) words.emplace_back(text.c_str() + at);
    return mark == '+';
}

}  // namespace

ControlListener::ControlListener(std::string name) : name_(std::move(name)) {
    const auto folder = runtime_folder();
    try {
        make_folders(folder);
    } catch (const Error& error) {
        fail(error.what(), "; set XDG_RUNTIME_DIR to a folder of yours, or unset it");
    }
    if (const auto status = status_of(folder);
        !status || status->st_uid != ::geteuid() || (status->st_mode & 077) != 0) {
        fail(folder, " must be a folder of yours with mode 700; fix it, or set XDG_RUNTIME_DIR");
    }
    // The last holder deletes the file, so a lock counts only if it is on the file that is still there.
    const auto path = folder / (name_ + ".lock");
    for (struct stat held{}; held.st_nlink == 0;) {
        lock_ = open_file(path, O_RDWR | O_CREAT);
        if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
            fail("a session named ", name_, " is already running; `devs-sandbox stop ", name_, "` ends it");
        }
        check(::fstat(lock_.get(), &held), "lock ", path);
    }
    stop_listening();  // One that was killed left its socket.
}

ControlListener::~ControlListener() {
    stop_listening();
    ::unlink((runtime_folder() / (name_ + ".lock")).c_str());
}

void ControlListener::listen() {
    socket_ = listen_in_folder(open_file(runtime_folder(), O_PATH).get(), name_ + ".sock");
}

void ControlListener::stop_listening() {
    ::unlink((runtime_folder() / (name_ + ".sock")).c_str());
    socket_.reset();
}

std::optional<ControlListener::Call> ControlListener::accept() const {
    static const auto own_depth = depth_of("self");
    Call call{Fd(::accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC))};
    const auto peer = peer_of(call.peer.get());
    // No sandbox sees this socket. Should one get at it all the same, its PID namespace gives it away.
    if (peer.uid != ::geteuid() || depth_of(cat(peer.pid)) != own_depth) return std::nullopt;
    std::vector<Fd> ignored;
    if (!wait_readable(call.peer.get(), Duration(2000)) || !receive_words(call.peer.get(), call.words, ignored) ||
        call.words.empty()) {
        return std::nullopt;
    }
    return call;
}

// The words go in a file, since a packet is too small for an environment.
void send_words(int peer, bool succeeded, const Strings& words, std::vector<int> descriptors) {
    const Fd file(check(::memfd_create("words", MFD_CLOEXEC), "talk to a session"));
    std::string text;
    for (const auto& word : words) text += word + '\0';
    write_all(file.get(), text, "a message");
    ::lseek(file.get(), 0, SEEK_SET);
    descriptors.push_back(file.get());
    send_value(peer, succeeded ? '+' : '-', descriptors);  // A peer that has left needs nothing more.
}

Reply call_session(const std::string& name, const Strings& words, Duration patience) {
    const Fd peer(check(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "make a socket"));
    const Fd folder(::open(runtime_folder().c_str(), O_PATH | O_CLOEXEC));
    const auto address = SocketAddress::in_folder(folder.get(), name + ".sock");
    if (::connect(peer.get(), address.get(), address.size) != 0) {
        if (errno != ENOENT && errno != ECONNREFUSED) fail_with(errno, "reach the session ", name);
        const auto hint = suggestion(name, session_names());
        const bool is_other = !hint.empty() && !contains(hint, in_quotes(name));
        throw Error(cat("no session named ", name, " is running",
                        is_other ? hint : cat("; `devs-sandbox start ", name, "` starts one")),
                    ESRCH);
    }
    const auto owner = peer_of(peer.get());
    if (owner.uid != ::geteuid()) fail("the session ", name, " belongs to another user");
    Reply reply{.pid = owner.pid};
    send_words(peer.get(), true, words);
    if (!wait_readable(peer.get(), patience)) {
        fail("the session ", name, " does not answer; is process ", owner.pid, " stopped?");
    }
    const auto succeeded = receive_words(peer.get(), reply.words, reply.descriptors);
    if (!succeeded) {
        throw Error(cat("the session ", name, " did not answer; it is ending, or we are in a sandbox"), ESRCH);
    }
    if (!*succeeded) fail(join(reply.words, "\n"));
    return reply;
}

Strings session_names() {
    Strings names;
    for (const auto& file : names_in(runtime_folder())) {
        if (file.ends_with(".sock")) names.push_back(Path(file).stem());
    }
    return names;
}

}  // namespace devs
