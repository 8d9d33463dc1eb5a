#pragma once

#include "support/workstation.hpp"

namespace devs::test {

struct HttpReply {
    int status = 0;
    std::string head;
    std::string body;
};

class Bridge : public Workstation {
protected:
    void TearDown() override;

    // `devs-sandbox mcp`, which the next four talk to.
    void open(const Strings& options = {});
    Fields ask(const std::string& message);
    Fields call(const std::string& tool, const std::string& arguments = "{}");  // The structured result, and isError.
    Fields shell(const std::string& command);
    Strings tool_names();
    Outcome close();

    // `devs-sandbox start`, which `post` talks to with curl. A header replaces the usual one of its name.
    Fields start_session(const Strings& options = {"--mcp"});
    Strings curl(const Strings& headers = {});
    HttpReply post(const std::string& body, const Strings& headers = {}, const Strings& curl_options = {});

    Strings policy(const std::string& text);  // The options that name a file with it.

    std::optional<Process> server;
    std::string endpoint;
    std::string token;
};

std::string request(const std::string& method, const std::string& params = "{}", int id = 1);
std::string tool_call(const std::string& tool, const std::string& arguments, int id = 1);
std::string shell_call(const std::string& command, int id = 1);

testing::Matcher<const Fields&> Has(const std::string& key, const testing::Matcher<const std::string&>& value);
testing::Matcher<const Fields&> HasAll(const Fields& fields);
testing::Matcher<const Fields&> IsError(const std::string& words);

}  // namespace devs::test
