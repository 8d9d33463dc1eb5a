// TAP 12 to 14. Subtests are indented and come before their parent's line; only those without subtests count.
#include <algorithm>
#include <map>
#include <span>

#include "bridge/inside/test_report.hpp"

namespace devs::inside {
namespace {

struct Line {
    std::size_t indent;
    std::string_view text;  // Trimmed.
};
using Lines = std::span<const Line>;
using Details = std::map<std::string_view, std::string>;

std::vector<Line> indented_lines(std::string_view text) {
    std::vector<Line> found;
    for (const auto line : lines(text)) {
        const auto before = text.substr(0, line.data() - text.data());
        found.push_back({before.size() - (before.find_last_not_of(' ') + 1), line});
    }
    return found;
}

bool is_test(const Line& line) {
    return line.text == "ok" || line.text == "not ok" || line.text.starts_with("ok ") ||
           line.text.starts_with("not ok ");
}

std::string unquoted(std::string_view text) {
    const bool is_quoted = text.size() >= 2 && text.front() == text.back() && contains("'\"`", text.substr(0, 1));
    return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

// The top keys of the YAML block that may follow a test, and under "#" the comments that do.
Details take_details(const Line& test, Lines& rest) {
    Details details;
    const auto add = [&](std::string_view key, std::string_view text) {
        auto& value = details[key];
        value += cat(value.empty() ? "" : "\n", text);
    };
    for (; !rest.empty() && rest[0].text.starts_with('#') && !rest[0].text.starts_with("# Subtest");
         rest = rest.subspan(1)) {
        add("#", trim(rest[0].text.substr(1)));
    }
    // A block is indented. Dashes that a test printed would otherwise hide every test after them.
    if (rest.empty() || rest[0].text != "---" || rest[0].indent <= test.indent) return details;
    const auto indent = rest[0].indent;
    std::string_view key;
    for (rest = rest.subspan(1); !rest.empty() && rest[0].indent >= indent; rest = rest.subspan(1)) {
        const auto [own_indent, text] = rest[0];
        if (own_indent > indent) {
            add(key, text);
        } else if (text == "...") {
            break;
        } else {
            key = text.substr(0, text.find(':'));
            const auto value = trim(text.substr(std::min(key.size() + 1, text.size())));
            if (!value.starts_with('|') && !value.starts_with('>')) add(key, unquoted(value));
        }
    }
    return details;
}

struct Description {
    std::string name;
    bool is_excused = false;  // By SKIP or TODO.
};

Description describe(std::string_view text) {
    text = trim(text.substr(text.find("ok") + 2));
    const auto number = text.substr(0, text.find_first_not_of("0123456789"));
    text = trim(text.substr(number.size()));
    if (text.starts_with("- ")) text.remove_prefix(2);
    Description description;
    for (; !text.empty(); text.remove_prefix(1)) {
        if (text[0] == '#' && matches_any("skip todo", to_lower(trim(text.substr(1)).substr(0, 4)))) break;
        if (text.starts_with("\\#") || text.starts_with("\\\\")) text.remove_prefix(1);
        description.name += text[0];
    }
    description.is_excused = !text.empty();
    description.name = trim(description.name).empty() ? cat("test ", number) : cat(trim(description.name));
    return description;
}

TestFailure failure_of(const std::string& name, Details details) {
    const auto first_of = [&](std::initializer_list<std::string_view> keys) {
        const auto* key = std::ranges::find_if(keys, [&](auto each) { return !details[each].empty(); });
        return key == keys.end() ? "" : details[*key];
    };
    return {name, first_of({"message", "error", "#"}), first_of({"stack", "at", "location"})};
}

class TapReader {
public:
    explicit TapReader(TestReport& report) : report_(report) {}

    void read(Lines rest) {
        std::optional<std::uint64_t> planned;
        std::uint64_t seen = 0;
        while (!rest.empty()) {
            const auto& line = rest[0];
            rest = rest.subspan(1);
            if (is_test(line)) {
                count(line, take_details(line, rest));
                seen += line.indent == 0 ? 1 : 0;
            } else if (line.text.starts_with("Bail out!")) {
                return add_failure({"(the run)", std::string(line.text)});
            } else if (line.indent == 0 && line.text.starts_with("1..")) {
                planned = planned.value_or(0) + parse_number(line.text.substr(3)).value_or(0);
            }
        }
        if (planned > seen) add_failure({"(the run)", cat(*planned, " tests were planned, and ", seen, " ran")});
    }

private:
    void add_failure(TestFailure failure) {
        ++report_.total;
        report_.failures.push_back(std::move(failure));
    }

    void count(const Line& line, Details details) {
        const auto [name, is_excused] = describe(line.text);
        auto& failures = report_.failures;
        auto first_below = failures.size();
        bool is_parent = details["type"] == "suite";
        for (; !open_.empty() && open_.back().indent > line.indent; open_.pop_back()) {
            first_below = open_.back().first_failure;
            is_parent = true;
        }
        open_.push_back({line.indent, first_below});
        for (auto& failure : std::span(failures).subspan(first_below)) failure.name.insert(0, name + " > ");

        // A parent counts only where it failed by itself, as in a hook.
        if (line.text.starts_with("not") && !is_excused && first_below == failures.size()) {
            add_failure(failure_of(name, std::move(details)));
        } else if (!is_parent) {
            ++report_.total;
            report_.skipped += is_excused ? 1 : 0;
        }
    }

    // A test whose parent's line has not come yet.
    struct Open {
        std::size_t indent;
        std::size_t first_failure;
    };

    TestReport& report_;
    std::vector<Open> open_;
};

}  // namespace

void read_tap(std::string_view text, TestReport& report) {
    TapReader(report).read(indented_lines(text));
}

}  // namespace devs::inside
