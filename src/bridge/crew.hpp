#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

namespace devs {

// A bounded number of threads, none of which hears a signal. The destructor waits for them.
class Crew {
public:
    explicit Crew(std::size_t size) : size_(size) {}
    ~Crew();

    // Waits for a free place. A failure of `work` ends that thread alone.
    void start(std::function<void()> work);

private:
    std::size_t size_;
    std::size_t busy_ = 0;
    std::mutex mutex_;
    std::condition_variable changed_;
};

}  // namespace devs
