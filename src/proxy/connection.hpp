// A client's connection and the upstream it has at present: how they are joined, refused and ended.
#pragma once

#include "audit/recorder.hpp"
#include "proxy/dialler.hpp"
#include "proxy/secrets.hpp"
#include "proxy/tls_authority.hpp"
#include "proxy/tls_trust.hpp"

namespace devs {

// What all connections share.
struct ProxyContext {
    Loop& loop;
    const SharedPolicy& policy;
    AddressBook& book;
    Dialler& dialler;
    Recorder& recorder;
    Secrets& secrets;
    const std::unique_ptr<TlsAuthority>& authority;  // Both are null while nothing is inspected.
    const std::unique_ptr<TlsTrust>& trust;
};

class Connection {
public:
    static constexpr Duration opening_limit = std::chrono::seconds(60);

    Connection(ProxyContext& context, Fd accepted) : context(context), client(context.loop, std::move(accepted)) {}
    Connection(const Connection&) = delete;
    ~Connection() { drop_upstream(); }

    // Asks the policy and records a yes, once for each target in turn. All three throw Refused.
    Allowed admit(const Target& target, const Attempt& attempt);
    void record_once(const Target& target, const Attempt& attempt, const Allowed& allowed);
    void record(const Attempt& attempt, const Allowed& allowed);

    // Replaces the upstream. Throws Refused or UpstreamError.
    Task<> dial(Target target, bool plain_http, std::optional<Address> preferred = std::nullopt);
    void adopt(Fd connected);  // An upstream that no policy is about: a published port.
    void drop_upstream();

    // Runs the two directions side by side. When one fails, both ends are reset, once they have what was sent.
    Task<> exchange(Task<> outward, Task<> inward);
    Task<> tunnel();
    void finish();  // After the last exchange.

    // The client's last message from us. Unread input would turn our close into a reset that overtakes it.
    Task<> answer_and_close(std::string answer);

    void reset();
    void abandon();  // At the end of the run; nothing of this connection runs afterwards.
    bool is_opening() const { return deadline_ && !upstream && !dialling_ && client.socket().is_open(); }
    bool has_failed() const { return failed_; }

    // The proxy's sweep resets the connection once its time is up.
    void limit_time(Duration time) { deadline_ = Clock::now() + time; }
    void lift_time_limit() { deadline_.reset(); }
    void enforce_time_limit(Clock::time_point now);

    bool is_still_permitted();
    bool has_undelivered_data() const;
    bool is_delivering() const;  // Whether that data has, or is about to have, a server to go to.
    std::uint64_t progress() const;

    ProxyContext& context;
    Stream client;
    std::unique_ptr<Stream> upstream;
    std::optional<Route> route;

    // The latest inspected request, for a new policy to judge. Without one, requests pass unseen.
    struct Judged {
        std::string method;
        std::string path;
        bool two_way = false;
    };
    std::optional<Judged> request;

private:
    Task<> guarded(Task<> direction);
    Task<> settle();

    std::optional<Target> admitted_;
    bool failed_ = false;
    bool dialling_ = false;
    std::optional<Clock::time_point> deadline_;
    std::uint64_t progress_at_failure_ = 0;
};

}  // namespace devs
