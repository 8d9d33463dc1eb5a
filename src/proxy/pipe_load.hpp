// Bytes on their way through a pipe. A pipe for each connection would use up the user's pipe budget, so a few
// are shared: a load stays in its pipe while its receiver is slow, until another needs that pipe.
#pragma once

#include <string>

namespace devs {

class PipeLoad {
public:
    static constexpr std::size_t capacity = 1 << 20;

    PipeLoad() = default;
    PipeLoad(const PipeLoad&) = delete;
    ~PipeLoad();

    // Each is one call that does not wait, and returns as `splice` does. Fill only a load that is empty.
    long fill_from(int socket, std::size_t limit);
    long pass_to(int socket);

    std::size_t size() const { return size_; }

private:
    struct Pipe;
    static Pipe& claim_pipe();
    void leave_pipe() noexcept;

    Pipe* pipe_ = nullptr;
    std::size_t size_ = 0;
    std::string spilled_;  // Its last `size_` bytes are the load, once it has had to leave the pipe.
};

}  // namespace devs
