// `fetch` under a policy. The runtime never follows a redirect itself, so every hop is judged before it is sent.
import { type Policy, targetOf } from "./policy.js";
import { blockedEvent, type Log, REFUSAL } from "./refusal.js";

export type Fetch = (input: RequestInfo | URL, init?: RequestInit) => Promise<Response>;
export type Send = (request: Request, init?: RequestInit) => Promise<Response>;

const ORIGINAL = Symbol.for("devs-sandbox.fetch");
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 20;
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];
const ORIGIN_HEADERS = ["authorization", "cookie", "host", "proxy-authorization"];

// On the global object, so that a second copy of this package finds it too.
const scope: typeof globalThis & { [ORIGINAL]?: Fetch } = globalThis;

export function originalFetch(): Fetch {
  return scope[ORIGINAL] ?? scope.fetch.bind(scope);
}

export function replaceFetch(replacement: Fetch): void {
  scope[ORIGINAL] = originalFetch();
  scope.fetch = replacement;
}

function isAllowed(policy: Policy, url: URL, { method, headers }: Request): boolean {
  const header = (name: string): string | undefined => headers.get(name) ?? undefined;
  // `fetch` itself rejects upgrades, and a GET with a body.
  const head = { method, path: url.pathname, twoWay: false, header };
  return /^https?:$/.test(url.protocol) && policy.allows(targetOf(url), head);
}

function isStream(body: unknown): boolean {
  return body instanceof ReadableStream || Symbol.asyncIterator in Object(body);
}

function redirected(request: Request, bytes: ArrayBuffer | null, status: number, url: URL): Request {
  const becomesGet = status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST";
  const headers = new Headers(request.headers);
  if (becomesGet) for (const name of BODY_HEADERS) headers.delete(name);
  if (url.origin !== new URL(request.url).origin) for (const name of ORIGIN_HEADERS) headers.delete(name);
  if (becomesGet) return new Request(url, { headers });
  if (request.body && !bytes) throw new TypeError("a streamed body cannot be sent again after a redirect");
  return new Request(url, { method: request.method, headers, body: bytes });
}

export function guardFetch(policy: Policy, send: Send, log: Log): Fetch {
  function refuse(url: URL): Response {
    log(blockedEvent(url.hostname, `${url.protocol}//${url.host}${url.pathname}`));
    return new Response(REFUSAL, { status: 403, statusText: "Forbidden" });
  }

  async function follow(request: Request, signal: AbortSignal, hops: number, streamed = false): Promise<Response> {
    const { referrer, referrerPolicy } = request;
    // A 307 or 308 needs the body again. Not `clone`: an unread copy keeps a Node 18 process from exiting.
    const body = request.body && !streamed ? await request.arrayBuffer() : null;
    const response = await send(request, { redirect: "manual", body, signal, referrer, referrerPolicy });
    if (response.type === "opaqueredirect") return refuse(new URL(request.url));
    const location = response.headers.get("location");
    if (location === null || !REDIRECTS.includes(response.status)) {
      return hops === 0 ? response : Object.defineProperty(response, "redirected", { value: true });
    }

    await response.body?.cancel();
    if (hops === MAX_REDIRECTS) throw new TypeError(`more than ${String(MAX_REDIRECTS)} redirects`);
    const url = new URL(location, request.url);
    // A Request cannot hold credentials, and its error would quote them.
    url.username = url.password = "";
    const next = redirected(request, body, response.status, url);
    return isAllowed(policy, url, next) ? follow(next, signal, hops + 1) : refuse(url);
  }

  return async (input, init) => {
    const request = new Request(input, init);
    const url = new URL(request.url);
    if (url.protocol === "data:" || url.protocol === "blob:") return send(request);
    if (!isAllowed(policy, url, request)) return refuse(url);
    // The caller's own signal: Node forgets one that is chained through a collected Request.
    const signal = init?.signal ?? (input instanceof Request ? input : request).signal;
    const { redirect, mode, referrer, referrerPolicy } = request;
    if (redirect !== "follow") return send(request, { signal, referrer, referrerPolicy });
    // A browser insists on following a no-cors request's redirects itself, unseen.
    return mode === "no-cors" ? refuse(url) : follow(request, signal, 0, isStream(init?.body));
  };
}
