#include "dns/hosts_file.hpp"

namespace devs {

void HostsFile::refresh() {
    std::error_code missing;
    const auto changed = fs::last_write_time(path_, missing);
    if (changed == changed_) return;
    const auto text = read_if_present(path_).value_or("");
    changed_ = changed;
    addresses_.clear();
    for (const auto line : lines(text)) {
        const auto words = split(line.substr(0, line.find('#')), " \t");
        const auto address = words.empty() ? std::nullopt : Address::parse(words[0]);
        for (std::size_t at = 1; address && at < words.size(); ++at) {
            if (const auto name = HostName::parse(words[at])) addresses_[name->text()].push_back(*address);
        }
    }
}

std::optional<Answer> HostsFile::find(const HostName& name, RecordType type) {
    if (type != RecordType::a && type != RecordType::aaaa) return std::nullopt;
    refresh();
    const auto found = addresses_.find(name.text());
    if (found == addresses_.end()) return std::nullopt;
    Answer answer{.ttl = 1};
    for (const auto& address : found->second) {
        if (address.is_ipv4() == (type == RecordType::a)) answer.records.emplace_back(address.bytes());
    }
    return answer;
}

}  // namespace devs
