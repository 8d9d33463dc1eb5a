// What the compiler and the linker were asked for, as it shows in the programs.
#include "support/workstation.hpp"

namespace devs::test {
namespace {

using testing::ContainsRegex;

class Hardening : public Workstation {
protected:
    const Strings programs{product, cat(product, "-main"), cat(product, "-init"), cat(product, "-mcp")};
};

TEST_F(Hardening, ProgramsArePositionIndependentWithFullRelroAndNoCodeOnTheStack) {
    for (const auto& program : programs) {
        EXPECT_THAT(must("readelf --wide --segments --dynamic " + program),
                    AllOf(ContainsRegex("Flags:[ A-Z]* PIE"), HasSubstr("GNU_RELRO"), HasSubstr("BIND_NOW"),
                          ContainsRegex("GNU_STACK[ 0-9a-fx]* RW ")))
            << program;
    }
}

// A static program has the symbol from libc anyway, so a function of ours must be seen to call it.
TEST_F(Hardening, OurFunctionsGuardTheirStacks) {
    for (const auto& program : programs) {
        EXPECT_THAT(outside("objdump --disassemble --no-show-raw-insn " + program + R"( | awk '
                        />:$/ { ours = /<_ZN4devs/ }
                        ours && /<__stack_chk_fail/ { print "guarded"; exit }')"),
                    Prints("guarded\n"))
            << program;
    }
}

// Only with assertions does the standard library leave the text of its conditions in a program.
TEST_F(Hardening, StandardLibraryChecksItsBounds) {
    for (const auto& program : programs) {
        EXPECT_THAT(run({"grep", "-qaE", R"(__n < this->size\(\)|__pos < this->_M_len)", program}), Exits(0))
            << program;
    }
}

// Fortify leaves no trace where every size is known to fit, as in the small programs.
TEST_F(Hardening, SupervisorIsFortified) {
    EXPECT_THAT(must(cat("nm --dynamic --undefined-only ", product, "-main")),
                ContainsRegex("__(fprintf|memcpy|poll|read|recv|sprintf)_chk"));
}

}  // namespace
}  // namespace devs::test
