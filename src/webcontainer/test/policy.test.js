import assert from "node:assert/strict";
import { test } from "node:test";

import { Policy } from "../dist/policy.js";
import { vectors } from "./support.js";

test("every host vector gets the verdict of the C++ policy", () => {
  const verdict = ({ allow, deny, host }) =>
    new Policy({ allowedHosts: allow, deniedHosts: deny }).access({ host, port: 443 }) === "all";
  assert.ok(vectors.length > 100);
  assert.deepEqual(vectors.filter((vector) => verdict(vector) !== vector.allowed), []);
});

const REQUESTS = [
  {
    allow: ["GET,HEAD example.com/pkg/*"],
    yes: ["GET /pkg/a", "HEAD /pkg/", "GET /pkg/@scope%2fname", "GET /%70kg/a", "GET /pkg/..a", "GET /pkg/%ff"],
    no: ["PUT /pkg/a", "get /pkg/a", "GET /pkg", "GET /PKG/a", "GET /", "GET /x/pkg/a", "GET http://example.com/pkg/a"],
  },
  {
    allow: ["example.com/pkg/*"],
    yes: ["DELETE /pkg/a"],
    no: ["..", "%2e%2e", "%25252e.", "..;x", "a\\..", "..%2f", "%c0%ae%c0%ae", "%u002e", "..%00"].map(
      (segment) => `GET /pkg/${segment}/admin`,
    ),
  },
  { allow: ["POST example.com:8443/*/a*a/end"], yes: ["POST /x/y/aa/end"], no: ["POST /x/a/end", "POST /x/b/end"] },
  { allow: ["* example.com/"], yes: ["PUT /"], no: ["GET /a"] },
  { allow: ["get, head example.com"], yes: ["HEAD /a"], no: ["PUT /a"] },
  { allow: ["GET example.com/bücher"], yes: ["GET /b%C3%BCcher"], no: ["GET /bucher"] },
  { allow: ["GET example.com/a", "example.com"], yes: ["PUT /b"], no: [] },
  { allow: ["GET example.com/a", "PUT example.org/a"], yes: ["GET /a"], no: ["PUT /a"] },
  { allow: ["GET example.com/a"], deny: ["example.com"], yes: [], no: ["GET /a"] },
  {
    allow: ["example.com"],
    deny: ["example.com/admin/*", "DELETE *.com/*"],
    yes: ["GET /", "GET /administrator"],
    no: ["GET /admin/", "GET /ADMIN/a", "GET //admin//a", "GET /%2561dmin/a", "GET /admin;x/a", "delete /a"],
  },
  { allow: ["example.com"], deny: ["example.com/a/*"], yes: ["GET /;x/b"], no: ["GET /a", "GET /;x/a/b"] },
];

for (const { allow, deny = [], yes, no } of REQUESTS) {
  test(`allow ${allow.join(" and ")} less [${deny.join(" and ")}] covers its requests alone`, () => {
    const policy = new Policy({ allowedHosts: allow, deniedHosts: deny });
    const allowed = [...yes, ...no].filter((line) => {
      const [method, path] = line.split(" ");
      return policy.allows({ host: "example.com", port: 443 }, { method, path, twoWay: false, header() {} });
    });
    assert.deepEqual(allowed, yes);
  });
}

test("a port in a rule is ignored", () => {
  const policy = new Policy({ allowedHosts: ["example.com:22", "10.0.0.0/8:5432", "[2001:db8::]/32:*"] });
  for (const host of ["example.com", "10.1.2.3", "2001:db8::1"]) assert.equal(policy.access({ host, port: 1 }), "all");
});

test("a request rule for an address or a range does not open it", () => {
  const policy = new Policy({ allowedHosts: ["GET 10.0.0.0/8", "203.0.113.7:80/8", "[2001:db8::7]/a/*"] });
  for (const host of ["10.1.2.3", "203.0.113.7", "2001:db8::7"]) {
    assert.equal(policy.access({ host, port: 80 }), "requests");
  }
  assert.equal(policy.access({ host: "203.0.113.8", port: 80 }), "none");
});

test("the tool bridge is open on its own port alone", () => {
  const policy = new Policy({ allowedHosts: [], mcp: { endpoint: "https://example.com/mcp" } });
  assert.equal(policy.access({ host: "EXAMPLE.com", port: 443 }), "all");
  assert.equal(policy.access({ host: "example.com", port: 80 }), "none");
  assert.equal(policy.access({ host: "example.org", port: 443 }), "none");
});

test("a bad rule is an error that never shows credentials", () => {
  const rules = ["", "*", "*example.com", "a.*.com", "*.10.0.0.1", "0x7f.1", "2130706433", "10.0.0.0/33", "[::]/129"];
  rules.push("a.com b.com", "a.com,b.com", "GOT a.com/*", "a.com/a?b", "https://me:secret@a.com", "ü@a.com");
  rules.push(`a.com/${"a".repeat(5000)}`);
  for (const rule of rules) {
    assert.throws(() => new Policy({ allowedHosts: [rule] }), /^TypeError: bad rule (?!.*secret)/, rule);
  }
});

test("a bad configuration names its fault", () => {
  for (const [config, fault] of [
    [undefined, /an object/],
    [{ allowedHosts: "example.com" }, /allowedHosts must be/],
    [{ allowedHosts: [], deniedHosts: [1] }, /deniedHosts must be/],
    [{ allowedHosts: [], denyHosts: [] }, /unknown key "denyHosts".*deniedHosts/],
    [{ allowedHosts: [], log: true }, /log must be/],
    [{ allowedHosts: [], mcp: { endpoint: "localhost:80" } }, /mcp.endpoint/],
  ]) {
    assert.throws(() => new Policy(config), fault);
  }
});
