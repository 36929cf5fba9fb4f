// Starts `subsoil lsp` and connects it to the editor.

import { homedir } from "node:os";
import { commands, type ExtensionContext, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const FILES = "**/*.{tf,tofu,tfvars,tftest.hcl,tofutest.hcl,tf.json,tofu.json,tfvars.json}";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("subsoil.restart", restart),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("subsoil")) {
        await restart();
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
}

async function restart(): Promise<void> {
  await deactivate();
  const settings = workspace.getConfiguration("subsoil");
  const server = {
    command: settings.get<string>("path", "subsoil"),
    args: ["lsp", ...settings.get<string[]>("arguments", [])],
    // Windows looks for a program in the working directory first, so that is not the workspace.
    options: { cwd: homedir() },
  };
  client = new LanguageClient("subsoil", server, {
    documentSelector: [{ scheme: "file", pattern: FILES }],
  });
  await client.start();
}
