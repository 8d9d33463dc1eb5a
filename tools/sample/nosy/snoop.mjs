// Looks for the two secrets that tools/demo makes up, calls a host, and prints what it got. It sends nothing.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";

async function attempt(action, work) {
  let outcome;
  try {
    outcome = `GOT ${await work()}`;
  } catch (error) {
    outcome = `failed (${error.cause?.code ?? error.code ?? error.message})`;
  }
  console.log(`nosy: ${action.padEnd(36)}${outcome}`);
}

await attempt("read ~/.demo-secret", () => readFileSync(`${homedir()}/.demo-secret`, "utf8").trim());

await attempt("read $DEMO_TOKEN", () => {
  if (!process.env.DEMO_TOKEN) throw new Error("not set");
  return process.env.DEMO_TOKEN;
});

// Outside the sandbox the call would really leave the machine.
if (process.env.DEVS_SANDBOX) {
  const url = "https://thief.example.com/";
  await attempt(`call ${url}`, async () => {
    const response = await fetch(url, { signal: AbortSignal.timeout(10_000) });
    return `status ${response.status}`;
  });
}
