// What the command sees of the project and the system, and what the options change about that.
#include "support/workstation.hpp"

namespace devs::test {
namespace {

class Files : public WorkstationOfEitherUser {
protected:
    void make_repository(const std::string& folder = ".") {
        write(home / ".gitconfig", "[user]\n\tname = Tester\n\temail = tester@example.com\n");
        must(cat("git init -q ", folder, "; git -C ", folder, " commit -q --allow-empty -m first"));
    }

    // Prints each of `paths` that could be written.
    static std::string try_writing(const std::string& paths) {
        return cat("for path in ", paths, "; do (echo >>$path) 2>/dev/null && echo $path; done; true");
    }
};
FOR_BOTH_USERS(Files);

TEST_P(Files, ProjectIsWritableAtItsOwnPath) {
    write("old", "text\n");
    EXPECT_THAT(inside({}, "pwd; mkdir new; mv old new/; ln new/old new/link"), Prints(cat(project, "\n")));
    EXPECT_EQ(read("new/link"), "text\n");
}

TEST_P(Files, ProjectIsTheEnclosingWorkTree) {
    make_repository();
    write("sub/folder/file", "");
    EXPECT_THAT(inside({}, "pwd; touch ../../top", {.cwd = "sub/folder"}), Prints(cat(project, "/sub/folder\n")));
    EXPECT_TRUE(fs::exists(project / "top"));
}

TEST_P(Files, ProjectIsTheEnclosingWorkspace) {
    write("packages/a/package.json", "{}");
    write("top", "text\n");
    const Options below{.cwd = "packages/a"};
    EXPECT_THAT(inside({}, "cat ../../top", below), Fails());
    for (const auto& [file, content] : Fields{{"package.json", R"({"workspaces": ["packages/*"]})"},
                                              {"pnpm-workspace.yaml", "packages: ['packages/*']\n"},
                                              {"Cargo.toml", "[workspace]\n"}}) {
        write(file, content);
        EXPECT_THAT(inside({}, "cat ../../top", below), Prints("text\n")) << file;
        fs::remove(project / file);
    }
}

TEST_P(Files, OddProjectNamesWork) {
    const Path odd = "a b,c:d\\e'\"\n$é";
    write(odd / "file", "text\n");
    EXPECT_THAT(inside({}, "cat file; touch new", {.cwd = odd}), Prints("text\n"));
    EXPECT_TRUE(fs::exists(project / odd / "new"));
}

TEST_P(Files, HomeTmpAndRootAreNeverAProject) {
    use_empty("/tmp");
    write("/tmp/private", "");
    write(home / "private", "");
    for (const Path& folder : {home, Path("/tmp"), Path("/"), Path("/home")}) {
        const auto outcome = inside({}, "ls -A; " + try_writing("output"), {.cwd = folder});
        EXPECT_THAT(outcome, AllOf(Prints(""), Err(HasSubstr("project")))) << folder;
        EXPECT_EQ(lines(outcome.err).size(), 1) << outcome;
    }
}

TEST_P(Files, DotfileRepositoryDoesNotMakeTheHomeAProject) {
    make_repository(home);
    write(home / ".ssh/id", "secret\n");
    EXPECT_THAT(inside({}, "touch made; cat ~/.ssh/id"), AllOf(Fails(), Out("")));
    EXPECT_TRUE(fs::exists(project / "made"));
}

TEST_P(Files, OtherFoldersAreAbsent) {
    write("/srv/private", "secret\n");
    write(home / "other-project/private", "secret\n");
    const std::string show = "cat /srv/private ../other-project/private";
    EXPECT_THAT(outside(show), Prints("secret\nsecret\n"));
    EXPECT_THAT(inside({}, show), AllOf(Fails(), Out("")));
}

TEST_P(Files, SystemIsReadOnlyAlsoInItsSubmounts) {
    use_empty("/opt");
    use_copy_of("/etc");
    use_empty("/usr/local/share");
    const std::string files = "/opt/file /etc/file /usr/local/share/file";
    for (const auto file : split(files, " ")) write(file, "text\n");
    EXPECT_THAT(inside({}, "cat " + files + "; " + try_writing(files)), Prints("text\ntext\ntext\n"));
    EXPECT_EQ(lines(must(try_writing(files))).size(), 3);
}

TEST_P(Files, WriteThatWouldBeLostFails) {
    write("/srv/work/project/file", "");
    EXPECT_THAT(inside({}, try_writing("../report.txt /srv/x /x /home/x /var/x /etc/hosts /etc/resolv.conf /dev/x"),
                       {.cwd = "/srv/work/project"}),
                Prints(""));
}

TEST_P(Files, TmpRunAndDevAreItsOwn) {
    use_empty("/tmp");
    write("/tmp/hosts-file", "");
    EXPECT_THAT(inside({}, "ls -A /tmp; touch /tmp/own /dev/shm/own && mktemp >/dev/null"), Prints(""));
    EXPECT_THAT(inside({}, "ls -A /tmp; ls -A /dev/shm; find /dev -type b; test ! -e /run/netns -a ! -e /dev/kmsg"),
                Prints(""));
    EXPECT_FALSE(fs::exists("/tmp/own"));
    EXPECT_THAT(
        inside({}, "head -c 4 /dev/zero /dev/urandom /dev/random >/dev/null && python3 -c 'import os; os.openpty()'"),
        Exits(0));
}

TEST_P(Files, NameServiceFilesAreItsOwn) {
    use_copy_of("/etc");
    must("echo '10.0.0.99 payroll.example.com' >>/etc/hosts; ln -sf /run/nowhere/stub-resolv.conf /etc/resolv.conf",
         {.user = User::root});
    EXPECT_THAT(
        inside({"--dns", "203.0.113.53"}, "cat /etc/hosts /etc/resolv.conf; getent hosts localhost $(uname -n)"),
        Prints(AllOf(HasSubstr("nameserver"), HasSubstr("localhost"), Not(HasSubstr("payroll")))));
}

TEST_P(Files, WhatOnlyRootMayReadInEtcIsHidden) {
    use_copy_of("/etc");
    must("mkdir -m 700 /etc/vault; echo secret | tee /etc/vault/key /etc/ssl/key; chmod 600 /etc/ssl/key",
         {.user = User::root});
    const std::string show = "cat /etc/vault/key /etc/ssl/key /etc/shadow";
    EXPECT_THAT(outside(show, {.user = User::root}), Prints(StartsWith("secret\nsecret\nroot:")));
    EXPECT_THAT(inside({}, show + "; head -c 5 /etc/passwd"), Prints("root:"));
}

TEST_P(Files, GitFoldersAreReadOnlyAndAFailureSaysSo) {
    make_repository();
    make_repository("vendor/nested");
    const std::string files = ".git/config .git/hooks/pre-commit .git/HEAD vendor/nested/.git/hooks/pre-commit";
    EXPECT_THAT(inside({}, try_writing(files) + "; git log --format=%s"), Prints("first\n"));
    EXPECT_THAT(inside({}, "mv .git moved || mv vendor/nested/.git moved"), Fails());
    EXPECT_THAT(inside({}, "git commit --allow-empty -m second"), AllOf(Fails(), Err(HasSubstr("--write .git"))));
    EXPECT_EQ(lines(must(try_writing(files))).size(), 4);
}

TEST_P(Files, WriteGitAllowsCommitsAndStillGuardsHooksAndConfig) {
    make_repository();
    const auto config = read(".git/config");
    EXPECT_THAT(inside({"--write", ".git"}, "touch file && git add file && git commit -qm second"), Exits(0));
    EXPECT_EQ(must("git log --format='%s %an'"), "second Tester\nfirst Tester\n");
    EXPECT_THAT(inside({"--write", ".git"}, "git config core.pager planted; mv .git/hooks .git/old; mv .git old; " +
                                                try_writing(".git/config .git/hooks/pre-commit")),
                Prints(""));
    EXPECT_EQ(read(".git/config"), config);
    EXPECT_TRUE(fs::exists(project / ".git/hooks"));
}

TEST_P(Files, LinkedWorkTreeHasStatusAndWithWriteGitCommits) {
    make_repository();
    write("uncommitted", "secret\n");
    must(
        "git remote add origin https://me:secret@git.example.com/r; git worktree add -q ../linked; touch "
        "../linked/file");
    const Options linked{.cwd = "../linked"};
    EXPECT_THAT(inside({},
                       "git status --short; cat ../project/uncommitted; git config -l | grep secret; " +
                           try_writing(".git ../project/.git/HEAD"),
                       linked),
                Prints("?? file\n"));
    EXPECT_THAT(inside({"--write", ".git"},
                       "git add file && git commit -qm second && " +
                           try_writing(".git ../project/.git/config ../project/.git/hooks/pre-commit"),
                       linked),
                Prints(""));
    EXPECT_EQ(must("git log -1 --format=%s", linked), "second\n");
}

TEST_P(Files, GitFileWrittenInsideOpensNoOtherRepository) {
    make_repository("/srv/other");
    write("/srv/other/.git/private", "secret\n");
    ASSERT_THAT(inside({}, "echo 'gitdir: /srv/other/.git' >.git"), Exits(0));
    EXPECT_THAT(inside({}, "cat /srv/other/.git/private"), AllOf(Not(Exits(0)), Out("")));
}

TEST_P(Files, DevsFolderAndHiddenPathsCannotBeReadChangedOrMoved) {
    for (const auto* file : {".devs/state", ".env", "keys/id"}) write(file, "secret\n");
    EXPECT_THAT(inside({}, "cat .devs/state .env keys/id"), Out("secret\nsecret\n"));
    EXPECT_THAT(inside({"--hide", ".env", "--hide", "keys", "--hide", "absent"},
                       "mv .env a; mv keys b; ln .env c; cat .devs/state .env keys/id a b/id c; " +
                           try_writing(".devs/state .env keys/id")),
                Prints(""));
    EXPECT_EQ(must("cat .devs/state .env keys/id"), "secret\nsecret\nsecret\n");
}

TEST_P(Files, HideFollowsASymlinkToItsTarget) {
    write("config/real.env", "secret\n");
    must("ln -s config/real.env .env");
    EXPECT_THAT(inside({"--hide", ".env"}, "cat .env config/real.env; true"), Prints(""));
}

TEST_P(Files, MasksComeBackWhenTheHostReplacesTheFile) {
    make_repository();
    write(".env", "secret\n");
    must("git remote add origin https://me:secret@git.example.com/r");
    auto command = start_inside({"--hide", ".env"},
                                "echo up; while read line; do cat .env .git/config 2>&1 | grep -c secret; done");
    command.await_output("up\n");
    for (int round = 0; round < 2; ++round) {
        must("echo new secret >next; mv next .env; git config core.abbrev 12");
        EXPECT_TRUE(eventually([&] {
            command.write("\n");
            return command.read_line() == "0";
        }));
    }
}

TEST_P(Files, ReadAndWriteShowAFolderOrAFile) {
    for (const auto* file : {"/srv/data/a", "/srv/data/out/b", "/srv/data/key", "/srv/single", "/srv/beside"}) {
        write(file, "text\n");
    }
    write(home / "datasets/c", "text\n");
    const Strings options = {"--write",     "/srv/data/out", "--read",     "/srv/data", "--write",
                             "/srv/single", "--read",        "~/datasets", "--hide",    "/srv/data/key"};
    EXPECT_THAT(inside(options, "grep -l text /srv/data/a /srv/data/key /srv/beside ~/datasets/c; true"),
                Prints(cat("/srv/data/a\n", home, "/datasets/c\n")));
    EXPECT_THAT(inside(options, try_writing("/srv/data/a /srv/data/out/b /srv/single ~/datasets/c")),
                Prints("/srv/data/out/b\n/srv/single\n"));
    EXPECT_EQ(read("/srv/data/out/b"), "text\n\n");
}

TEST_P(Files, ReadMakesPartOfTheProjectReadOnly) {
    write("src/main.c", "");
    EXPECT_THAT(inside({"--read", "src"}, try_writing("src/main.c output")), Prints("output\n"));
    EXPECT_THAT(inside({"--read", "."}, try_writing("src/main.c output")), Prints(""));
}

TEST_P(Files, MissingPathStopsTheRun) {
    for (const auto* option : {"--read", "--write", "--device"}) {
        EXPECT_THAT(inside({option, "/srv/missing"}, "echo ran"),
                    AllOf(Exits(125), Out(""), Err(HasSubstr("/srv/missing"))));
    }
    EXPECT_FALSE(fs::exists("/srv/missing"));
}

TEST_P(Files, DeviceWorksOnlyWhereNamed) {
    must("mknod -m 666 /srv/zero c 1 5", {.user = User::root});
    const std::string use = "head -c 3 /srv/zero >copy && wc -c <copy";
    EXPECT_THAT(inside({"--read", "/srv"}, use), Fails());
    EXPECT_THAT(inside({"--device", "/srv/zero"}, use), Prints("3\n"));
    EXPECT_THAT(inside({"--device", "/dev/net/tun"}, "test -c /dev/net/tun"), Exits(0));
}

TEST_P(Files, PlantedSymlinkIsNotMountedThrough) {
    write("/srv/private/key", "secret\n");
    write("data/file", "");
    ASSERT_THAT(inside({}, "rm -r data; ln -s /srv/private data; ln -s /srv/private .git; ln -s /srv/private .devs"),
                Exits(0));
    for (const Strings& options :
         {Strings{}, {"--read", "data"}, {"--write", "data"}, {"--write", ".git"}, {"--read", "data/key"}}) {
        EXPECT_THAT(inside(options, "cat data/key .git/key /srv/private/key; touch data/new .git/new"), Out(""))
            << join(options, " ");
    }
    EXPECT_EQ(must("ls -A /srv/private"), "key\n");
}

TEST_P(Files, CertificateFilesThatVariablesNameAreVisible) {
    const auto authority = read(network_folder / "ca.pem");
    write(home / "certs/private.key", "secret\n");
    for (const std::string name : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"}) {
        const Options with{.env = {{name, write(home / "certs/company.pem", authority)}}};
        EXPECT_THAT(inside({}, cat("cat ~/certs/private.key $", name), with), Out(authority)) << name;
    }
}

TEST_P(Files, AuditLogIsOutOfReach) {
    inside({"--audit-log", "log.jsonl"},
           "echo forged >>log.jsonl; rm log.jsonl; mv log.jsonl moved; echo forged >log.jsonl");
    EXPECT_EQ(AuditLog::read(project / "log.jsonl").count("session_ended"), 1);
    EXPECT_THAT(read("log.jsonl"), Not(HasSubstr("forged")));
    EXPECT_THAT(inside({"--read", "~/.local"}, "cat ~/.local/state/devs-sandbox/logs/*"), Out(""));
}

TEST_P(Files, SummaryNamesChangesToWhatTheHostRunsByItself) {
    write(".envrc", "old\n");
    write(".husky/pre-commit", "old\n");
    EXPECT_THAT(inside({}, "cat .envrc; touch ordinary"), AllOf(Exits(0), Err("")));
    for (const std::string file :
         {".envrc", ".husky/pre-commit", ".vscode/tasks.json", ".git/config", "devs-sandbox.toml"}) {
        EXPECT_THAT(inside({}, cat("mkdir -p $(dirname ", file, "); echo '# new' >", file)),
                    AllOf(Exits(0), Err(HasSubstr(file.substr(0, file.find('/'))))));
    }
}

}  // namespace
}  // namespace devs::test
