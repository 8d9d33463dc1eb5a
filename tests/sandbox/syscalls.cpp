// Makes one system call, or makes some fail for another program.
//
//   syscalls call|call32 NAME [NUMBER...]                 prints "ok" or the errno's name
//   syscalls refuse ERRNO NAME[:INDEX=VALUE]... -- CMD    INDEX&BITS tests bits of that argument instead

#include <seccomp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

using Arguments = std::array<long, 5>;

// Both return the errno, or 0.
int call(int number, const Arguments& with) {
    return syscall(number, with[0], with[1], with[2], with[3], with[4]) < 0 ? errno : 0;
}

int call32([[maybe_unused]] int number, [[maybe_unused]] const Arguments& with) {
#ifdef __x86_64__
    asm volatile("int $0x80"
                 : "+a"(number)
                 : "b"(with[0]), "c"(with[1]), "d"(with[2]), "S"(with[3]), "D"(with[4])
                 : "memory", "r8", "r9", "r10", "r11");
    return number < 0 ? -number : 0;
#else
    std::abort();
#endif
}

int report_call(bool is_32_bit, char** words) {
    const int number = seccomp_syscall_resolve_name_arch(is_32_bit ? SCMP_ARCH_X86 : SCMP_ARCH_NATIVE, words[0]);
    // libseccomp gives 32-bit socket calls made-up numbers, since they may also go through socketcall.
    const int real_number = is_32_bit && std::strcmp(words[0], "socket") == 0 ? 359 : number;
    if (real_number < 0) return 2;
    Arguments arguments{};
    for (std::size_t at = 0; at < arguments.size() && words[at + 1]; ++at) {
        arguments[at] = std::strtol(words[at + 1], nullptr, 0);
    }
    const int error = (is_32_bit ? call32 : call)(real_number, arguments);
    std::puts(error == 0 ? "ok" : strerrorname_np(error));
    return 0;
}

int add_refusal(scmp_filter_ctx filter, int error, const std::string& rule) {
    const auto colon = rule.find(':');
    const int number = seccomp_syscall_resolve_name(rule.substr(0, colon).c_str());
    if (colon == std::string::npos) return seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), number, 0);
    const auto value = std::stoull(rule.substr(colon + 3), nullptr, 0);
    const scmp_arg_cmp test{static_cast<unsigned>(rule[colon + 1] - '0'), SCMP_CMP_MASKED_EQ,
                            rule[colon + 2] == '&' ? value : 0xffffffff, value};
    return seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(error), number, 1, &test);
}

int refuse(int error, char** words) {
    auto* filter = seccomp_init(SCMP_ACT_ALLOW);
    // A filter cannot see clone3's flags. Docker answers the same way.
    if (add_refusal(filter, ENOSYS, "clone3") != 0) return 2;
    for (; *words && std::strcmp(*words, "--") != 0; ++words) {
        if (add_refusal(filter, error, *words) != 0) return 2;
    }
    if (*words && seccomp_load(filter) == 0) execvp(words[1], words + 1);
    return 2;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 3) return 2;
    const std::string action = argv[1];
    return action == "refuse" ? refuse(std::stoi(argv[2]), argv + 3) : report_call(action == "call32", argv + 2);
} catch (const std::exception&) {
    return 2;
}
