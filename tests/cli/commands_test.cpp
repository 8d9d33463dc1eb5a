// The command line itself, and the small commands.
#include "support/workstation.hpp"

namespace devs::test {
namespace {

using CommandLine = Workstation;

TEST_F(CommandLine, HelpAndVersionGoToStandardOutput) {
    EXPECT_THAT(devs({"--version"}), AllOf(Prints(testing::ContainsRegex("^devs-sandbox [0-9]+\\.[0-9]+")), Err("")));
    for (const auto* command : {"run", "learn", "policy", "report", "doctor", "home", "clean", "completion"}) {
        EXPECT_THAT(devs({"--help"}), Prints(HasSubstr(command)));
        EXPECT_THAT(devs({command, "--help"}), AllOf(Prints(HasSubstr(command)), Err("")));
    }
    EXPECT_THAT(devs({"run", "--help"}), Prints(HasSubstr("--allow")));
}

TEST_F(CommandLine, MistypedWordGetsASuggestion) {
    for (const auto& [typed, meant] : Fields{{"rnu -- true", "run"},
                                             {"run --alow a.example.com -- true", "allow"},
                                             {"policy explian a.example.com", "explain"},
                                             {"report --jsno", "json"},
                                             {"run --preset pip -- true", "pypi"}}) {
        EXPECT_THAT(outside("devs-sandbox " + typed),
                    AllOf(Exits(125), Out(""), Err(testing::ContainsRegex("did you mean .*" + meant))));
    }
}

TEST_F(CommandLine, IncompleteLineIsAUsageError) {
    for (const std::string typed :
         {"run", "run --", "run --allow", "run --allow -- echo ran", "run --off -- echo ran", "policy explain",
          "completion bsah", "report a b", "run --timeout soon -- echo ran"}) {
        EXPECT_THAT(outside("devs-sandbox " + typed), AllOf(Exits(125), Out(""), Err(StartsWith("devs-sandbox: "))))
            << typed;
    }
}

TEST_F(CommandLine, TypedTextStaysTextInAnError) {
    for (const Strings& words : {Strings{"x\x1b[2J"},
                                 {"run", "--x\x1b[2J"},
                                 {"run", "--allow", "x\x1b[2J", "--", "true"},
                                 {"run", "--", "x\x1b[2J"}}) {
        EXPECT_THAT(devs(words), Err(AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b")))));
    }
}

TEST_F(CommandLine, OutputThatCannotBeWrittenIsAnError) {
    EXPECT_THAT(outside("devs-sandbox policy presets >/dev/full"), AllOf(Exits(125), Err(HasSubstr("space"))));
}

TEST_F(CommandLine, ColourOnlyOnATerminalAndNotUnderNoColor) {
    const auto coloured = HasSubstr("\x1b[");
    for (const Strings& words : {Strings{"doctor"}, {"rnu"}}) {
        EXPECT_THAT(devs(words, {.terminal = true}), Out(coloured));
        EXPECT_THAT(devs(words, {.env = {{"NO_COLOR", "1"}}, .terminal = true}), Out(Not(coloured)));
        EXPECT_THAT(devs(words), AllOf(Out(Not(coloured)), Err(Not(coloured))));
    }
}

TEST_F(CommandLine, BashCompletesCommandsOptionsAndPresets) {
    must("devs-sandbox completion bash >completion.bash; echo \"PS1='host: '\" >>completion.bash");
    auto shell = start({"bash", "--rcfile", "completion.bash", "-i"}, {.terminal = true});
    for (const auto& [typed, completed] : Fields{{"doc", "doctor"},
                                                 {"run --fresh", "--fresh-home"},
                                                 {"run --preset hugg", "huggingface"},
                                                 {"policy exp", "explain"}}) {
        shell.await_output("host: ");
        shell.write(cat("devs-sandbox ", typed, "\t\x01printf '<%s>' \n"));
        shell.await_output("<devs-sandbox>");
        EXPECT_THAT(shell.await_output(completed + ">"), testing::EndsWith(cat('<', completed, '>')));
    }
}

class Clean : public Workstation {
protected:
    Clean() {
        write("/srv/precious/file", "");
        inside({},
               "mkdir -p ~/.cache/locked; touch ~/.cache/locked/file; chmod 500 ~/.cache/locked; ln -s /srv/precious "
               "~/.link");
        private_home = trim(must("devs-sandbox home"));
    }

    Path private_home;
};

TEST_F(Clean, HomeIsOneFolderForTheWholeProject) {
    EXPECT_TRUE(fs::exists(private_home / ".cache/locked/file"));
    must("git init -q; mkdir sub ../other");
    EXPECT_THAT(devs({"home"}, {.cwd = "sub"}), Prints(cat(private_home, "\n")));
    EXPECT_THAT(devs({"home"}, {.cwd = "../other"}), Prints(Not(HasSubstr(private_home))));
}

TEST_F(Clean, ListsAndDeletesNothingUntilConfirmed) {
    EXPECT_THAT(devs({"clean"}), Out(HasSubstr(private_home.filename())));
    EXPECT_TRUE(fs::exists(private_home));
    for (const std::string answer : {"", "n", "y"}) {
        auto clean = start({product, "clean"}, {.terminal = true});
        clean.await_output("?");
        clean.write(answer + "\n");
        clean.wait();
        EXPECT_EQ(fs::exists(private_home), answer != "y");
    }
}

TEST_F(Clean, DeletesHomesAndLogsAndNothingElse) {
    write("devs-sandbox.toml", "");
    must("devs-sandbox policy trust; devs-sandbox run --audit-log /srv/kept.jsonl -- true");
    EXPECT_THAT(devs({"clean", "--yes"}), Exits(0));
    EXPECT_FALSE(fs::exists(private_home));
    EXPECT_THAT(names_in(home / ".local/state/devs-sandbox/logs"), IsEmpty());
    EXPECT_TRUE(fs::exists("/srv/precious/file"));
    EXPECT_TRUE(fs::exists("/srv/kept.jsonl"));
    EXPECT_THAT(inside({}, "echo trusted"), Prints("trusted\n"));
}

TEST_F(Clean, SparesWhatARunningSandboxUses) {
    auto command = start_inside({}, "echo up; read line; ls ~/.cache/locked");
    command.await_output("up\n");
    devs({"clean", "--yes"});
    command.write("\n");
    EXPECT_THAT(command.wait(), Prints("up\nfile\n"));
    EXPECT_EQ(audit_log().count("session_ended"), 1);
}

}  // namespace
}  // namespace devs::test
