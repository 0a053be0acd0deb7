// Remit's plug-in for OpenCode, which has no command hooks. It hands each
// callback to Remit's hook and obeys the answer; it decides nothing itself.
// `remit install` writes this file and `remit uninstall` removes it.
import { execFile } from "node:child_process";
import type { Plugin } from "@opencode-ai/plugin";

type Command = { program: string[]; flags: string[] };
type Answer = { deny?: string; context?: string; notice?: string; text?: string; failed?: string };

const remit: Command = {"flags":[],"program":["remit-hook"]};
const timeoutMs = 60_000;

function ask(event: string, payload: object): Promise<Answer> {
  const [program, ...args] = [...remit.program, "opencode", event, ...remit.flags];
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout: timeoutMs, maxBuffer: 1 << 27 }, (error, stdout) => {
      try {
        if (error) throw error;
        resolve(stdout.trim() ? JSON.parse(stdout) : {});
      } catch (cause) {
        resolve({ failed: `Remit's hook failed (${cause}). Ask the user to run: remit doctor` });
      }
    });
    child.stdin?.on("error", () => {}); // the callback above reports it
    child.stdin?.end(JSON.stringify(payload));
  });
}

export const Remit: Plugin = async ({ client, directory }) => {
  let servers: string[] = [];
  const parents = new Map<string, string>();
  const started = new Map<string, Promise<void>>();
  // What the agent is told at a start or a prompt stays in its system text.
  const standing = new Map<string, string>();

  async function send(event: string, input: { sessionID: string }, output?: object): Promise<Answer> {
    const answer = await ask(event, { input, output, servers, cwd: directory, parentID: parents.get(input.sessionID) });
    if (answer.notice) {
      client.tui.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {});
    }
    return answer;
  }

  function keep(sessionID: string, { context }: Answer): void {
    const before = standing.get(sessionID) ?? "";
    if (context && !before.includes(context)) standing.set(sessionID, `${before}\n\n${context}`.trim());
  }

  // A fork has a new id and names no parent, but it begins with messages.
  async function hasPast(id: string): Promise<boolean> {
    const past = await client.session.messages({ path: { id }, query: { limit: 1 } }).catch(() => undefined);
    return Boolean(past?.data?.length);
  }

  // OpenCode does not wait for its events, and sends none for a resumed session.
  function start(sessionID: string): Promise<void> {
    const begun =
      started.get(sessionID) ??
      hasPast(sessionID)
        .then((resumed) => send("session.created", { sessionID }, { resumed }))
        .then((answer) => keep(sessionID, answer));
    started.set(sessionID, begun);
    return begun;
  }

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
    },
    event: async ({ event }) => {
      if (event.type === "session.created" && event.properties.info.parentID) {
        parents.set(event.properties.info.id, event.properties.info.parentID);
      }
    },
    "chat.message": async (input, output) => {
      await start(input.sessionID);
      keep(input.sessionID, await send("chat.message", input, output));
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = standing.get(sessionID ?? "");
      if (text) output.system.push(text);
    },
    "tool.execute.before": async (input, output) => {
      await start(input.sessionID);
      const { deny, failed } = await send("tool.execute.before", input, output);
      if (deny ?? failed) throw new Error(deny ?? failed);
    },
    "tool.execute.after": async (input, output) => {
      const { context, failed } = await send("tool.execute.after", input, output);
      if (failed) throw new Error(failed);
      if (!context) return;
      // An MCP tool's result comes as content blocks, whatever the type says.
      const { content } = output as { content?: object[] };
      if (content) content.push({ type: "text", text: context });
      else output.output += `\n\n${context}`;
    },
    "experimental.text.complete": async (input, output) => {
      const { text, failed } = await send("experimental.text.complete", input, output);
      output.text = failed ?? text ?? output.text;
    },
  };
};
