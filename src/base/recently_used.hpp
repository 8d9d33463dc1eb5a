#pragma once

#include <list>
#include <string>
#include <unordered_map>

namespace devs {

// A map of bounded size that forgets its least recently used entry.
template <typename Value>
class RecentlyUsed {
public:
    explicit RecentlyUsed(std::size_t capacity) : capacity_(capacity) {}

    Value* find(std::string_view key) {
        const auto found = index_.find(key);
        if (found == index_.end()) return nullptr;
        order_.splice(order_.begin(), order_, found->second);
        return &found->second->second;
    }

    void put(std::string_view key, Value value) {
        if (auto* held = find(key)) {
            *held = std::move(value);
            return;
        }
        order_.emplace_front(key, std::move(value));
        index_.emplace(order_.front().first, order_.begin());
        if (order_.size() <= capacity_) return;
        index_.erase(order_.back().first);
        order_.pop_back();
    }

private:
    using Order = std::list<std::pair<std::string, Value>>;
    std::size_t capacity_;
    Order order_;
    std::unordered_map<std::string_view, typename Order::iterator> index_;
};

}  // namespace devs
