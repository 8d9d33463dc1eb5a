import type { FileSystemTree, SpawnOptions, WebContainer } from "@webcontainer/api";

/** The part of a WebContainer that this package uses. */
export type Container = Pick<WebContainer, "mount" | "spawn" | "teardown" | "workdir">;

type Environment = NonNullable<SpawnOptions["env"]>;

/** Mounts a folder of scripts and their config.json. It lands in the project, so it hides itself from git. */
export function mountScripts(
  container: Container,
  folder: string,
  scripts: Readonly<Record<string, string>>,
  config: object,
): Promise<void> {
  const files = {
    ...scripts,
    "config.json": JSON.stringify(config),
    "package.json": JSON.stringify({ type: "commonjs" }),
    ".gitignore": "*\n",
  };
  const directory: FileSystemTree = {};
  for (const [name, contents] of Object.entries(files)) directory[name] = { file: { contents } };
  return container.mount({ [folder]: { directory } });
}

/** A WebContainer has no variables of its own, so every later `spawn` is made to pass them. */
export function extendEnvironment(container: Container, extra: (given: Environment) => Environment): void {
  const spawn = container.spawn.bind(container);
  container.spawn = (command: string, second?: string[] | SpawnOptions, third?: SpawnOptions) => {
    const [args, options] = Array.isArray(second) ? [second, third] : [[], second ?? third];
    return spawn(command, args, { ...options, env: { ...options?.env, ...extra(options?.env ?? {}) } });
  };
}
