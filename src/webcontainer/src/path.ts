// How a request rule compares paths.

/** One character for each byte, so that bytes which are not UTF-8 compare too. */
function toBytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

function percentDecode(bytes: string): string {
  return bytes.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

/** Many servers take these spellings for one path, so a deny must too. */
function loosely(path: string): string {
  return percentDecode(percentDecode(toBytes(path)))
    .toLowerCase()
    .split(/[/\\]/)
    .map((segment) => segment.replace(/;.*/s, "").trim())
    .filter((segment) => segment !== "")
    .map((segment) => `/${segment}`)
    .join("");
}

// No regular expression: one with many stars would backtrack without bound.
function matchesGlob(glob: string, text: string): boolean {
  const [first = "", ...middle] = glob.split("*");
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let rest = text.slice(first.length);
  for (const piece of middle) {
    const at = rest.indexOf(piece);
    if (at < 0) return false;
    rest = rest.slice(at + piece.length);
  }
  return rest.endsWith(last);
}

export function matchesExactly(glob: string, path: string): boolean {
  return matchesGlob(percentDecode(toBytes(glob)), percentDecode(toBytes(path)));
}

export function matchesLoosely(glob: string, path: string): boolean {
  const [pattern, seen] = [loosely(glob), loosely(path)];
  return matchesGlob(pattern, seen) || matchesGlob(pattern, `${seen}/`);
}

/** Whether a server could resolve the path to another than the one that a rule saw. */
export function isAmbiguous(path: string): boolean {
  let plain = toBytes(path);
  for (let round = 0; round < 8; round++) plain = percentDecode(plain);
  // Overlong UTF-8, IIS's %u escapes and NUL can each hide a dot or end a path early.
  const mayHide = plain.includes("\0") || /%[uU]00|[\xc0\xc1]|[\xe0\xf0]\x80/.test(plain);
  if (!path.startsWith("/") || plain !== percentDecode(plain) || mayHide) return true;
  return /[/\\]\s*\.\.?\s*([/\\;?#]|$)/.test(plain);
}
